#include "binary/file_map.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/user.h>

constexpr int PROTECTION = PROT_READ | PROT_WRITE;
constexpr int ZEROES = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/* The signal handler walks these without a lock, so they are reused and never freed. */
struct watch {
	u8 *_Atomic start; /* nullptr while unused. */
	_Atomic size_t size;
	struct watch *next;
};

static struct watch *_Atomic watches;
static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t padded_size(u64 size)
{
	return roundup(size, PAGE_SIZE) + PAGE_SIZE;
}

static void replace_lost_pages(int number, siginfo_t *info, void *context)
{
	for (struct watch *watch = watches; watch; watch = watch->next) {
		u8 *start = watch->start;
		size_t offset = ((uintptr_t)info->si_addr - (uintptr_t)start) & PAGE_MASK;

		if (start && offset < watch->size &&
		    mmap(start + offset, watch->size - offset, PROTECTION, ZEROES | MAP_FIXED, -1,
			 0) != MAP_FAILED)
			return;
	}
	signal(number, SIG_DFL);
	raise(number);
}

static struct watch *find_watch(const u8 *start)
{
	struct watch *watch = watches;

	while (watch && watch->start != start)
		watch = watch->next;
	return watch;
}

static void start_watching(u8 *start, size_t size)
{
	struct sigaction action = { .sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, nullptr);
	pthread_mutex_lock(&watches_lock);
	struct watch *watch = find_watch(nullptr);

	if (!watch) {
		watch = xcalloc(1, sizeof(*watch));
		watch->next = watches;
		watches = watch;
	}
	watch->size = size;
	watch->start = start;
	pthread_mutex_unlock(&watches_lock);
}

struct region file_map(int fd, u64 size)
{
	u8 *start = mmap(nullptr, padded_size(size), PROTECTION, ZEROES, -1, 0);

	if (start == MAP_FAILED)
		return (struct region){};
	if (mmap(start, size, PROTECTION, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fd, 0) ==
	    MAP_FAILED) {
		munmap(start, padded_size(size));
		return (struct region){};
	}
	start_watching(start, padded_size(size));
	return (struct region){ .size = size, .bytes = start };
}

void file_unmap(struct region file)
{
	if (!file.bytes)
		return;
	find_watch(file.bytes)->start = nullptr;
	munmap((void *)file.bytes, padded_size(file.size));
}
