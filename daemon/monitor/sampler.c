#include "daemon/monitor/sampler.h"

#include "daemon/worker.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* Reading a healthy GPU takes some milliseconds. After this a round ends without it. */
#define ROUND_DEADLINE_MS 500
/* A timer that is this late shows that the daemon itself was not running. */
#define STALL_MS 50
/* On an MI200, reading the RAS counters takes a lock that the driver needs for jobs. */
#define RAS_PERIODS 6

/* The part of a card that its worker's thread touches, and which may outlive the card. */
struct sensor_job {
	struct sensors *sensors;
	unsigned int flags;
	struct sample sample;
};

/* A physical GPU. It is kept when the GPU goes, for its running totals and a stuck thread. */
struct card {
	struct card *next;
	struct sampler *sampler;
	char *address;
	const struct gpu *gpu; /* its first partition; NULL while it is gone */
	json_t *partitions;

	struct worker *worker;
	struct sensors *sensors; /* the read's */
	struct sensor_job *read; /* the worker's */
	bool awaited;		 /* by the round that is under way */
	int64_t started_us, ras_read_us;
	json_t *readings; /* NULL until it has been observed */
};

struct round {
	int64_t started_us, period;
	uint64_t deadline_ms; /* by uv_now(); 0 once it has been put off */
	size_t awaited;	      /* cards; 0 once it has ended */
	bool periodic;
	bool serves_clients; /* it has left out no GPU that a client's round would read */
};

struct sampler {
	const struct sampler_ops *ops;
	void *data;
	int64_t period_ms;
	uv_timer_t tick, deadline;

	struct inventory *inventory;
	struct card *cards;

	struct round round;
	bool tick_waits;       /* for the round that is under way to end */
	int64_t readings_us;   /* when the last round that has ended began */
	bool readings_suffice; /* for clients */
};

static int64_t current_period(const struct sampler *sampler)
{
	return (int64_t)uv_now(sampler->tick.loop) / sampler->period_ms;
}

static void keep_readings(struct card *card, const struct sample *sample)
{
	json_decref(card->readings);
	card->readings = json_incref(sample->readings);
	json_put(card->readings, "responding", json_boolean(sample->answered));
}

static void observe(struct card *card, const struct sample *sample, enum timing timing)
{
	struct sampler *sampler = card->sampler;
	struct observation observation = { card->gpu, sample, timing, sampler->round.period,
					   sampler->round.periodic };

	if (!card->gpu)
		return;
	/* The periods that have passed without it saw it hang, so they must hear that it ended. */
	if (timing == TIMING_LATE) {
		observation.period = current_period(sampler);
		observation.periodic = true;
	}
	/* Late readings are still good if no round has begun since theirs. */
	if (timing != TIMING_LATE || card->started_us == sampler->round.started_us)
		keep_readings(card, sample);
	sampler->ops->on_observation(sampler->data, &observation);
}

static void observe_nothing(struct card *card, enum timing timing, int error)
{
	struct sample sample = { .readings = json_object(), .error = error, .failed_file = "" };

	card->awaited = false;
	observe(card, &sample, timing);
	json_decref(sample.readings);
}

static void on_tick(uv_timer_t *timer);

static void end_round(struct sampler *sampler)
{
	uv_timer_stop(&sampler->deadline);
	sampler->round.awaited = 0;
	sampler->readings_us = sampler->round.started_us;
	sampler->readings_suffice = sampler->round.serves_clients;
	if (sampler->tick_waits)
		uv_timer_start(&sampler->tick, on_tick, 0, 0);
	sampler->ops->on_round(sampler->data, sampler->round.periodic);
}

static void run_read(void *job)
{
	struct sensor_job *read = job;

	sensors_read(read->sensors, read->flags, &read->sample);
}

static void free_read(void *job)
{
	struct sensor_job *read = job;

	sensors_free(read->sensors);
	json_decref(read->sample.readings);
	free(read);
}

static void on_read_done(void *owner)
{
	struct card *card = owner;
	struct sampler *sampler = card->sampler;
	struct sample *sample = &card->read->sample;
	bool awaited = card->awaited;

	if (sample->read_ras)
		card->ras_read_us = card->started_us;
	if (awaited && sample->asleep && card->read->flags & SAMPLE_QUIET)
		sampler->round.serves_clients = false;
	card->awaited = false;
	observe(card, sample, awaited ? TIMING_PROMPT : TIMING_LATE);
	json_decref(sample->readings);
	sample->readings = NULL;
	if (!awaited)
		sampler->ops->on_round(sampler->data, false);
	else if (!--sampler->round.awaited)
		end_round(sampler);
}

static void on_deadline(uv_timer_t *timer)
{
	struct sampler *sampler = timer->data;
	struct round *round = &sampler->round;

	/* Time in which the daemon was stopped or starved is not the GPUs' fault. */
	if (round->awaited && round->deadline_ms &&
	    uv_now(timer->loop) > round->deadline_ms + STALL_MS) {
		round->deadline_ms = 0;
		uv_timer_start(timer, on_deadline, ROUND_DEADLINE_MS, 0);
		return;
	}
	for (struct card *card = sampler->cards; card; card = card->next)
		if (card->awaited)
			observe_nothing(card, TIMING_OVERDUE, 0);
	end_round(sampler);
}

/* A tick may come a little early or late, hence the half period. */
static bool ras_is_due(const struct card *card)
{
	const struct round *round = &card->sampler->round;
	int64_t period_us = card->sampler->period_ms * US_PER_MS;
	int64_t wait_us = round->periodic ? RAS_PERIODS * period_us - period_us / 2 : period_us;

	return !card->ras_read_us || round->started_us - card->ras_read_us >= wait_us;
}

static void start_read(struct card *card)
{
	struct round *round = &card->sampler->round;
	int r;

	if (worker_is_busy(card->worker)) {
		observe_nothing(card, TIMING_HUNG, 0);
		return;
	}
	card->read->flags =
		(round->periodic ? SAMPLE_QUIET : 0) | (ras_is_due(card) ? SAMPLE_RAS : 0);
	card->started_us = round->started_us;
	r = worker_start(card->worker);
	card->awaited = r == 0;
	round->awaited += card->awaited;
	if (r < 0)
		observe_nothing(card, TIMING_PROMPT, r);
}

/* Even a round with nothing to wait for ends from the loop, and never within its caller. */
static void start_round(struct sampler *sampler, bool periodic)
{
	sampler->round = (struct round){ clock_now_us(), current_period(sampler),
					 .periodic = periodic, .serves_clients = true };
	for (struct card *card = sampler->cards; card; card = card->next)
		if (card->gpu)
			start_read(card);
	uv_update_time(sampler->deadline.loop);
	sampler->round.deadline_ms = uv_now(sampler->deadline.loop) + ROUND_DEADLINE_MS;
	uv_timer_start(&sampler->deadline, on_deadline,
		       sampler->round.awaited ? ROUND_DEADLINE_MS : 0, 0);
}

static bool is_in_round(const struct sampler *sampler)
{
	return uv_is_active((const uv_handle_t *)&sampler->deadline);
}

/* Ticks fall on the same times whenever the daemon was started, so that a restart adds none. */
static void on_tick(uv_timer_t *timer)
{
	struct sampler *sampler = timer->data;
	uint64_t next_ms = (uint64_t)((current_period(sampler) + 1) * sampler->period_ms);

	uv_timer_start(timer, on_tick, next_ms - uv_now(timer->loop), 0);
	sampler->tick_waits = is_in_round(sampler);
	if (!sampler->tick_waits)
		start_round(sampler, true);
}

bool sampler_refresh(struct sampler *sampler, int64_t not_before_us)
{
	if (sampler->readings_suffice && sampler->readings_us >= not_before_us)
		return true;
	if (!is_in_round(sampler))
		start_round(sampler, false);
	return false;
}

/* The link that points to the card, or the list's last, which is NULL. */
static struct card **find_card(struct sampler *sampler, const char *address)
{
	struct card **link = &sampler->cards;

	while (*link && strcmp((*link)->address, address) != 0)
		link = &(*link)->next;
	return link;
}

static struct card *find_or_add(struct sampler *sampler, const char *address)
{
	static const struct worker_ops ops = { run_read, on_read_done, free_read };
	struct card **link = find_card(sampler, address), *card;

	if (*link)
		return *link;
	card = *link = xcalloc(1, sizeof(*card));
	card->sampler = sampler;
	card->address = xstrdup(address);
	card->partitions = json_array();
	card->read = xcalloc(1, sizeof(*card->read));
	card->read->sensors = card->sensors = sensors_new(address);
	card->worker = worker_new(sampler->tick.loop, &ops, card->read, card);
	return card;
}

static void add_gpu(struct sampler *sampler, const struct gpu *gpu)
{
	const char *address = json_get_text(gpu->json, "pci_address");
	struct card *card = address ? find_or_add(sampler, address) : NULL;

	if (!card)
		return;
	if (!card->gpu)
		card->gpu = gpu;
	if (json_object_get(gpu->json, "partition"))
		json_array_append_new(card->partitions, json_integer(gpu->index));
}

void sampler_set_inventory(struct sampler *sampler, struct inventory *inventory)
{
	bool first = !sampler->inventory;

	inventory_ref(inventory);
	inventory_unref(sampler->inventory);
	sampler->inventory = inventory;
	for (struct card *card = sampler->cards; card; card = card->next) {
		card->gpu = NULL;
		json_array_clear(card->partitions);
	}
	for (size_t i = 0; i < inventory->gpu_count; i++)
		add_gpu(sampler, &inventory->gpus[i]);
	for (struct card *card = sampler->cards; card; card = card->next) {
		if (card->gpu) {
			sensors_set_inventory(card->sensors, inventory);
			continue;
		}
		json_decref(card->readings);
		card->readings = NULL;
		card->ras_read_us = 0;
	}
	if (!first && sampler_has_observed_all(sampler))
		return;
	sampler->readings_suffice = sampler->round.serves_clients = false;
	on_tick(&sampler->tick);
}

bool sampler_has_observed_all(const struct sampler *sampler)
{
	for (const struct card *card = sampler->cards; card; card = card->next)
		if (card->gpu && !card->readings)
			return false;
	return true;
}

/* This goes by address, since @gpu may be of an inventory that is older than the sampler's. */
static const json_t *get_readings(const struct live *live, const struct gpu *gpu)
{
	struct sampler *sampler = live->data;
	const char *address = json_get_text(gpu->json, "pci_address");
	struct card *card = address ? *find_card(sampler, address) : NULL;

	if (!card || !card->readings)
		return NULL;
	json_put(card->readings, "age_ms", json_integer(live->age_ms));
	if (json_array_size(card->partitions))
		json_object_set(card->readings, "partitions", card->partitions);
	else
		json_object_del(card->readings, "partitions");
	return card->readings;
}

struct live sampler_live(struct sampler *sampler)
{
	return (struct live){ .readings = get_readings,
			      .age_ms = (clock_now_us() - sampler->readings_us) / US_PER_MS,
			      .data = sampler };
}

struct sampler *sampler_new(uv_loop_t *loop, uint64_t period_ms, const struct sampler_ops *ops,
			    void *data)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->ops = ops;
	sampler->data = data;
	sampler->period_ms = (int64_t)period_ms;
	uv_timer_init(loop, &sampler->tick);
	uv_timer_init(loop, &sampler->deadline);
	sampler->tick.data = sampler->deadline.data = sampler;
	return sampler;
}

static void on_deadline_closed(uv_handle_t *timer)
{
	free(timer->data);
}

static void on_tick_closed(uv_handle_t *timer)
{
	struct sampler *sampler = timer->data;

	uv_close((uv_handle_t *)&sampler->deadline, on_deadline_closed);
}

void sampler_close(struct sampler *sampler)
{
	while (sampler->cards) {
		struct card *card = sampler->cards;

		sampler->cards = card->next;
		worker_free(card->worker);
		json_decref(card->readings);
		json_decref(card->partitions);
		free(card->address);
		free(card);
	}
	inventory_unref(sampler->inventory);
	uv_timer_stop(&sampler->deadline);
	uv_close((uv_handle_t *)&sampler->tick, on_tick_closed);
}
