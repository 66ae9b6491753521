/*
 * Programs that are loaded on first use, beside an object that is loaded already and with its maps:
 * those that most runs never need, and those that have to attach in another way than was fixed.
 */
#pragma once

struct bpf_object;
struct bpf_program;
struct late_programs;

struct late_programs *late_programs_new(struct bpf_object *original);
void late_programs_free(struct late_programs *late);

/* `program` is the original's. Returns -1 and sets errno on failure. */
int late_program_fd(struct late_programs *late, const struct bpf_program *program, int attach_type);
