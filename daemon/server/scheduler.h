/*
 * Shares the daemon's time among users. Each user has two lanes, in which tasks wait in order. The
 * lane that has had the least CPU time goes next, so neither many requests nor costly ones get a
 * user more of it.
 */
#pragma once

#include <sys/queue.h>
#include <uv.h>

struct scheduler;

/* There are two kinds, so that a user's bulk work does not hold up their own small requests. */
enum lane_kind {
	LANE_PROMPT,
	LANE_BULK,
};

/* One short step of work. Only the scheduler touches its members. */
struct task {
	void (*run)(void *data);
	void *data;
	struct lane *lane; /* NULL unless it is waiting */
	TAILQ_ENTRY(task) link;
};

void task_init(struct task *task, void (*run)(void *data), void *data);

/* Takes @task out of its lane, if it is in one. */
void task_cancel(struct task *task);

struct scheduler *scheduler_new(uv_loop_t *loop);

/* No task may be waiting. The scheduler is freed in the loop's next pass. */
void scheduler_close(struct scheduler *scheduler);

/* Has @task, which must not be waiting already, run once from the loop. */
void scheduler_add(struct scheduler *scheduler, struct task *task, uid_t uid, enum lane_kind kind);
