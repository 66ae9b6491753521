#include "probe/plan/callees.h"

/* `list` has a space before each name. A star stands for the rest of a name. */
static bool is_listed(const char *list, const char *name)
{
	const char start[] = { ' ', *name, '\0' };

	for (const char *at = list; *name && (at = strstr(at, start)); at++) {
		size_t length = strcspn(at + 1, " *");

		if (strncmp(at + 1, name, length) == 0 && (at[1 + length] == '*' || !name[length]))
			return true;
	}
	return false;
}

static u64 slot_of(const struct instruction *instruction)
{
	return instruction->memory.base == REG_IP ? instruction->memory.displacement : 0;
}

u64 callee_stub_slot(struct binary *binary, u64 address)
{
	struct instruction first;

	instruction_decode(binary, address, &first);
	/* With indirect branch tracking, a stub begins with endbr64, which does nothing. */
	if (first.flow == FLOW_NEXT && !first.writes && !first.memory.stores && !first.slow)
		instruction_decode(binary, instruction_end(&first), &first);
	return first.flow == FLOW_INDIRECT_JUMP ? slot_of(&first) : 0;
}

const char *callee_name(struct binary *binary, const struct instruction *instruction)
{
	u64 target = instruction->target;
	const struct symbol *symbol = target ? binary_function_at(binary, target) : nullptr;

	if (symbol && symbol->kind != SYMBOL_STUB)
		return symbol->address == target ? symbol->name : "";

	u64 slot = target ? callee_stub_slot(binary, target) : slot_of(instruction);

	return (slot ? binary_slot_symbol(binary, slot) : nullptr) ?: "";
}

bool callee_grows_stack(const char *name)
{
	return text_starts(name, "runtime.morestack");
}

bool callee_never_returns(const char *name)
{
	static const char list[] =
		" _Exit _exit abort exit pthread_exit longjmp _longjmp siglongjmp __longjmp_chk"
		" __assert_fail __chk_fail __fortify_fail __libc_fatal __stack_chk_fail*"
		" _Unwind_Resume _ZSt9terminatev __cxa_bad_cast __cxa_bad_typeid"
		" __cxa_call_unexpected __cxa_rethrow __cxa_throw __cxa_throw_bad_array_new_length"
		" runtime.gopanic runtime.throw runtime.panicBounds runtime.panicIndex*"
		" runtime.panicSlice* runtime.panicdivide runtime.panicdottype* runtime.panicshift"
		" runtime.panicwrap";

	return is_listed(list, name) || callee_grows_stack(name) ||
	       (text_starts(name, "_ZSt") && strstr(name, "__throw_"));
}

bool callee_needs_return_address(const char *name)
{
	static const char list[] =
		" dlopen dlmopen dlsym dlvsym dl_iterate_phdr __libc_dlopen_mode backtrace _Unwind_*"
		" setjmp _setjmp sigsetjmp __sigsetjmp getcontext swapcontext vfork __vfork";

	return is_listed(list, name);
}

bool callee_stands_for_instructions(const char *name)
{
	return is_listed(" runtime.gcWriteBarrier* __errno_location __ctype_b_loc"
			 " __ctype_tolower_loc __ctype_toupper_loc",
			 name);
}

bool callee_is_often_replaced(const char *name)
{
	return is_listed(" malloc calloc realloc free memalign _Znw* _Zna* _Zdl* _Zda*", name);
}

bool callee_is_self_contained(const char *name)
{
	static const char list[] =
		/* Memory. operator new is missing because it throws. */
		" malloc calloc realloc free posix_memalign aligned_alloc _ZdlPv* _ZdaPv* mmap"
		" mmap64 munmap madvise"
		/* Bytes and strings */
		" bcmp memchr memcmp memcpy memmem memmove mempcpy memrchr memset __memcpy_chk"
		" __memmove_chk __memset_chk stpcpy strcasecmp strcat strchr strcmp strcpy strcspn"
		" strdup strlen strncasecmp strncmp strncpy strnlen strpbrk strrchr strspn strstr"
		" strtod strtol strtoll strtoul strtoull tolower toupper wcslen wmemchr wmemcmp"
		" wmemcpy wmemmove wmemset __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc"
		/* Numbers */
		" atan2 ceil cos exp floor fmod log log10 log2 pow rand random round sin sincos sqrt"
		" tan"
		/* Files */
		" accept accept4 close connect epoll_wait fdatasync fsync lseek lseek64 open open64"
		" poll pread pread64 pwrite pwrite64 read readv recv recvfrom recvmsg select send"
		" sendmsg sendto write writev"
		/* Streams */
		" fclose fflush fgets fprintf fputc fputs fread fwrite printf putc putchar puts"
		" snprintf sprintf vfprintf vsnprintf __fprintf_chk __printf_chk __snprintf_chk"
		" __sprintf_chk __vfprintf_chk __vsnprintf_chk"
		/* Threads and time */
		" __errno_location __tls_get_addr clock_gettime clock_nanosleep getpid gettimeofday"
		" nanosleep sched_yield sleep time usleep pthread_barrier_wait pthread_cond_*"
		" pthread_getspecific pthread_join pthread_mutex_* pthread_rwlock_* pthread_self"
		" pthread_spin_* sem_post sem_timedwait sem_wait"
		" wait waitpid _ZNSt18condition_variable4wait*"
		" _ZNSt18condition_variable10notify_* _ZNSt6chrono3_V212steady_clock3nowEv"
		" _ZNSt6chrono3_V212system_clock3nowEv"
		/* These end the process. */
		" abort __assert_fail __stack_chk_fail";

	return is_listed(list, name);
}
