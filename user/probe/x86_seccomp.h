#pragma once

/*
 * Since Linux 6.11 the return trampoline makes a system call. Until cf6cb56ef244, a seccomp filter,
 * which a process can install at any time, could kill it for that.
 */
bool seccomp_sees_trampoline(void);
