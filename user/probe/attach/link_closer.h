/*
 * Closes BPF links on other threads. Each close waits for an RCU grace period, which closes that
 * run together share.
 */
#pragma once

struct link_closer;

struct link_closer *link_closer_new(void);
void link_closer_free(struct link_closer *closer); /* Waits for the rest. */

void link_closer_close(struct link_closer *closer, int link);
/* Waits until every link is closed. */
void link_closer_wait(struct link_closer *closer);
/* Waits until few are left, so that a storm of forks cannot use up our descriptors. */
void link_closer_catch_up(struct link_closer *closer);
