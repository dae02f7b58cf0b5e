/*
 * Compute queues that report each packet as done without doing it. That is enough for HIP to
 * load code, which it copies to the GPU through a queue.
 */
#include "sim.h"

#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

enum {
	MAX_QUEUES = 1024,
	PACKET_INVALID = 1,
};

/* The start of the runtime's amd_signal_t. */
struct signal {
	int64_t kind;
	_Atomic int64_t value;
	uint64_t mailbox;
	uint32_t event_id;
};

struct packet {
	_Atomic uint16_t header;
	char body[54];
	struct signal *completion;
};

struct queue {
	struct packet *ring; /* NULL once the queue is destroyed */
	uint64_t size;
	_Atomic uint64_t *read, *write;
};

static struct queue queues[MAX_QUEUES];
static unsigned queue_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void complete_packets(struct queue *queue)
{
	while (queue->ring && *queue->read < *queue->write) {
		struct packet *packet = &queue->ring[*queue->read % queue->size];
		struct signal *signal;

		if ((packet->header & 0xff) == PACKET_INVALID)
			return;
		signal = packet->completion;
		packet->header = PACKET_INVALID;
		++*queue->read;
		if (signal) {
			/* The runtime may free the signal as soon as its value falls. */
			unsigned event_id = signal->event_id;

			signal->value--;
			kfd_signal_event(event_id);
		}
	}
}

static void *watch_queues(void *unused)
{
	for (;; usleep(200)) {
		pthread_mutex_lock(&lock);
		for (unsigned i = 0; i < queue_count; i++)
			complete_packets(&queues[i]);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

/* SDMA queues are refused, and the runtime then copies through a compute queue. */
int queue_create(struct kfd_ioctl_create_queue_args *args)
{
	pthread_t thread;
	int error = 0;

	pthread_mutex_lock(&lock);
	if (args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL || queue_count == MAX_QUEUES)
		error = ENOMEM;
	else if (!queue_count)
		error = pthread_create(&thread, NULL, watch_queues, NULL);
	if (!error) {
		queues[queue_count] = (struct queue){
			.ring = (void *)args->ring_base_address,
			.size = args->ring_size / sizeof(struct packet),
			.read = (void *)args->read_pointer_address,
			.write = (void *)args->write_pointer_address,
		};
		args->queue_id = queue_count++;
		args->doorbell_offset = args->queue_id * sizeof(uint64_t);
	}
	pthread_mutex_unlock(&lock);
	return error;
}

int queue_destroy(const struct kfd_ioctl_destroy_queue_args *args)
{
	pthread_mutex_lock(&lock);
	queues[args->queue_id % MAX_QUEUES].ring = NULL;
	pthread_mutex_unlock(&lock);
	return 0;
}
