#include "daemon/server/scheduler.h"

#include "daemon/server/budget.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

struct lane {
	LIST_ENTRY(lane) link;
	uid_t uid;
	enum lane_kind kind;
	TAILQ_HEAD(, task) tasks;
	int64_t used_us;
};

struct scheduler {
	uv_idle_t idle;
	LIST_HEAD(, lane) lanes;
	int64_t least_used_us; /* by the lane that went last, before its turn */
};

void task_init(struct task *task, void (*run)(void *data), void *data)
{
	*task = (struct task){ .run = run, .data = data };
}

void task_cancel(struct task *task)
{
	if (task->lane)
		TAILQ_REMOVE(&task->lane->tasks, task, link);
	task->lane = NULL;
}

/* Returns NULL if no task is waiting. */
static struct lane *least_used_lane(const struct scheduler *scheduler)
{
	struct lane *lane, *least = NULL;

	LIST_FOREACH(lane, &scheduler->lanes, link)
		if (!TAILQ_EMPTY(&lane->tasks) && (!least || lane->used_us < least->used_us))
			least = lane;
	return least;
}

static void free_empty_lanes(struct scheduler *scheduler, int64_t used_at_most_us)
{
	for (struct lane *lane = LIST_FIRST(&scheduler->lanes), *next; lane; lane = next) {
		next = LIST_NEXT(lane, link);
		if (TAILQ_EMPTY(&lane->tasks) && lane->used_us <= used_at_most_us) {
			LIST_REMOVE(lane, link);
			free(lane);
		}
	}
}

/* By the wall clock, a lane would also pay for the time in which the kernel ran other programs. */
static int64_t cpu_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void run_first_task(struct scheduler *scheduler, struct lane *lane)
{
	/* Reading that clock is a system call, which is of no use while there is only one lane. */
	bool is_charged = LIST_NEXT(LIST_FIRST(&scheduler->lanes), link) != NULL;
	int64_t started_us = is_charged ? cpu_time_us() : 0;
	struct task *task = TAILQ_FIRST(&lane->tasks);

	scheduler->least_used_us = lane->used_us;
	task_cancel(task);
	task->run(task->data);
	if (is_charged)
		lane->used_us += cpu_time_us() - started_us;
}

static void on_idle(uv_idle_t *idle)
{
	struct scheduler *scheduler = idle->data;
	int64_t end_us = clock_now_us() + ANSWER_SLICE_US;
	struct lane *lane;

	while ((lane = least_used_lane(scheduler)) && clock_now_us() < end_us)
		run_first_task(scheduler, lane);
	/* While any lane is busy, an empty one is remembered until the others have caught up. */
	free_empty_lanes(scheduler, lane ? scheduler->least_used_us : INT64_MAX);
	if (!lane)
		uv_idle_stop(idle);
}

static struct lane *find_or_add_lane(struct scheduler *scheduler, uid_t uid, enum lane_kind kind)
{
	struct lane *lane;

	LIST_FOREACH(lane, &scheduler->lanes, link)
		if (lane->uid == uid && lane->kind == kind)
			return lane;
	lane = xmalloc(sizeof(*lane));
	*lane = (struct lane){ .uid = uid, .kind = kind };
	TAILQ_INIT(&lane->tasks);
	LIST_INSERT_HEAD(&scheduler->lanes, lane, link);
	return lane;
}

void scheduler_add(struct scheduler *scheduler, struct task *task, uid_t uid, enum lane_kind kind)
{
	struct lane *lane = find_or_add_lane(scheduler, uid, kind);

	/* A lane cannot save up the time in which it had nothing to do. */
	lane->used_us = MAX(lane->used_us, scheduler->least_used_us);
	TAILQ_INSERT_TAIL(&lane->tasks, task, link);
	task->lane = lane;
	uv_idle_start(&scheduler->idle, on_idle);
}

struct scheduler *scheduler_new(uv_loop_t *loop)
{
	struct scheduler *scheduler = xcalloc(1, sizeof(*scheduler));

	uv_idle_init(loop, &scheduler->idle);
	scheduler->idle.data = scheduler;
	return scheduler;
}

static void on_closed(uv_handle_t *handle)
{
	free(handle->data);
}

void scheduler_close(struct scheduler *scheduler)
{
	free_empty_lanes(scheduler, INT64_MAX);
	uv_close((uv_handle_t *)&scheduler->idle, on_closed);
}
