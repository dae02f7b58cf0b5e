#include "client/codeobj/judge/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>

struct loop {
	void (*work)(size_t index, void *data);
	void *data;
	size_t count;
	atomic_size_t next;
};

/* All loops share the cores, so an inner one gets those that an outer one has finished with. */
static atomic_int idle_cores;

static void count_cores(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		idle_cores = MIN(CPU_COUNT(&allowed), THREADS_MAX) - 1;
}

static bool take_core(void)
{
	int idle = idle_cores;

	while (idle > 0)
		if (atomic_compare_exchange_weak(&idle_cores, &idle, idle - 1))
			return true;
	return false;
}

static void run_loop(struct loop *loop);

static void *run_helper(void *loop)
{
	run_loop(loop);
	idle_cores++;
	return NULL;
}

/* Each thread starts at most one helper, which may start the next. */
static void run_loop(struct loop *loop)
{
	bool helped = false;
	pthread_t helper;
	size_t index;

	while ((index = loop->next++) < loop->count) {
		if (!helped && index + 1 < loop->count && take_core()) {
			helped = pthread_create(&helper, NULL, run_helper, loop) == 0;
			idle_cores += !helped;
		}
		loop->work(index, loop->data);
	}
	if (!helped)
		return;
	/* While this thread waits, its core is free for the loops that the helper runs. */
	idle_cores++;
	pthread_join(helper, NULL);
	idle_cores--;
}

void parallel_for(size_t count, void (*work)(size_t index, void *data), void *data)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct loop loop = { .work = work, .data = data, .count = count };

	pthread_once(&once, count_cores);
	run_loop(&loop);
}
