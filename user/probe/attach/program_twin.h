/*
 * A program that was loaded for uprobe_multi cannot attach in any other way. Its twin is the same
 * program, on the same maps, loaded for perf events when first needed.
 */
#pragma once

struct bpf_object;
struct bpf_program;
struct program_twins;

struct program_twins *program_twins_new(struct bpf_object *original);
void program_twins_free(struct program_twins *twins);

/* Negative, with errno set, if the twins do not load. */
int program_twin_fd(struct program_twins *twins, const struct bpf_program *program);
