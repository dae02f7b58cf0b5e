#include "daemon/worker.h"

#include "proto/util/alloc.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define STACK_BYTES (512 << 10)

struct worker {
	uv_async_t finished;
	const struct worker_ops *ops;
	void *job, *owner;
	pthread_t thread;
	bool has_thread, busy; /* the loop's */
	atomic_int references;

	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool running, quit;
};

static void unref(struct worker *worker)
{
	if (atomic_fetch_sub(&worker->references, 1) > 1)
		return;
	worker->ops->free(worker->job);
	pthread_mutex_destroy(&worker->lock);
	pthread_cond_destroy(&worker->wake);
	free(worker);
}

static void *thread_main(void *data)
{
	struct worker *worker = data;

	pthread_mutex_lock(&worker->lock);
	while (!worker->quit) {
		if (!worker->running) {
			pthread_cond_wait(&worker->wake, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		worker->ops->run(worker->job);
		pthread_mutex_lock(&worker->lock);
		worker->running = false;
		/* Under the lock, so that the handle cannot be closed meanwhile. */
		if (!worker->quit)
			uv_async_send(&worker->finished);
	}
	pthread_mutex_unlock(&worker->lock);
	unref(worker);
	return NULL;
}

static void on_finished(uv_async_t *handle)
{
	struct worker *worker = handle->data;
	bool finished;

	pthread_mutex_lock(&worker->lock);
	finished = worker->busy && !worker->running;
	pthread_mutex_unlock(&worker->lock);
	if (!finished)
		return;
	worker->busy = false;
	worker->ops->done(worker->owner);
}

struct worker *worker_new(uv_loop_t *loop, const struct worker_ops *ops, void *job, void *owner)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));

	worker->ops = ops;
	worker->job = job;
	worker->owner = owner;
	atomic_init(&worker->references, 1);
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->wake, NULL);
	uv_async_init(loop, &worker->finished, on_finished);
	worker->finished.data = worker;
	return worker;
}

static int create_thread(struct worker *worker)
{
	pthread_attr_t attributes;
	sigset_t all, old;
	int r;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	/* A signal that went to a thread stuck in the kernel would never be handled. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	r = pthread_create(&worker->thread, &attributes, thread_main, worker);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	worker->has_thread = r == 0;
	atomic_fetch_add(&worker->references, worker->has_thread);
	return -r;
}

int worker_start(struct worker *worker)
{
	int r = worker->has_thread ? 0 : create_thread(worker);

	if (r < 0)
		return r;
	worker->busy = true;
	pthread_mutex_lock(&worker->lock);
	worker->running = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->wake);
	return 0;
}

bool worker_is_busy(const struct worker *worker)
{
	return worker->busy;
}

static void on_closed(uv_handle_t *handle)
{
	unref(handle->data);
}

void worker_free(struct worker *worker)
{
	bool running;

	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->quit = true;
	running = worker->running;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->wake);
	if (running)
		pthread_detach(worker->thread);
	else if (worker->has_thread)
		pthread_join(worker->thread, NULL);
	uv_close((uv_handle_t *)&worker->finished, on_closed);
}
