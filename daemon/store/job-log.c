#include "daemon/store/job-log.h"

#include "daemon/store/sql.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

/* A figure that is unknown on one side is that of the other. */
#define ADD(column)                                                                                \
	column " = coalesce(" column " + excluded." column ", " column ", excluded." column ")"
#define RAISE(column)                                                                              \
	column " = coalesce(max(" column ", excluded." column "), " column ", excluded." column ")"

#define FIND_RECORD "(SELECT max(number) FROM jobs WHERE id = :id AND kind = :kind AND uid = :uid)"

static const char begin_job[] =
	"INSERT INTO jobs (kind, id, sluid, uid, user, started_ms, seen_ms, running)"
	" SELECT :kind, :id, :sluid, :uid, :user, :started_ms, :seen_ms, 0 WHERE NOT EXISTS"
	" (SELECT 1 FROM jobs WHERE number = " FIND_RECORD
	"  AND seen_ms >= :started_ms - :pause_ms)";

static const char continue_job[] =
	"UPDATE jobs SET seen_ms = max(seen_ms, :seen_ms), running = :running"
	" WHERE number = " FIND_RECORD;

/* clang-format off */
static const char add_to_gpu[] =
	"INSERT INTO job_gpus VALUES (" FIND_RECORD ", :pci_address, :partition, :index,"
	" coalesce(:seconds, 0), :peak_vram_bytes, :busy_sum, :busy_count, :peak_busy_percent,"
	" :idle_seconds, :energy_joules, :throttled_seconds, :shared,"
	" coalesce(:problems, '[]')) "
	"ON CONFLICT (job, pci_address, partition) DO UPDATE SET gpu_index = excluded.gpu_index, "
	ADD("seconds") ", " ADD("busy_sum") ", " ADD("busy_count") ", " ADD("idle_seconds") ", "
	ADD("energy_joules") ", " ADD("throttled_seconds") ", "
	RAISE("peak_vram_bytes") ", " RAISE("peak_busy_percent") ", " RAISE("shared") ", "
	"problems = (SELECT json_group_array(value) FROM (SELECT value FROM json_each(problems)"
	"  UNION SELECT value FROM json_each(excluded.problems)))";
/* clang-format on */

static const char forget_old_jobs[] =
	"DELETE FROM jobs WHERE number <= (SELECT max(number) FROM jobs) - :kept AND NOT running";

#define IS_WANTED_GPU                                                                              \
	"(:card IS NULL OR pci_address = :card) AND (:partition IS NULL OR partition = "           \
	":partition)"

/* One row for each GPU of each job, the newest job first. */
static const char select_rows[] =
	"SELECT number, kind, id, sluid, uid, user, started_ms, seen_ms, running,"
	" gpu_index AS \"index\", pci_address, nullif(partition, -1) AS partition,"
	" round(seconds, 3) AS seconds, peak_vram_bytes,"
	" round(busy_sum / busy_count, 1) AS mean_busy_percent, peak_busy_percent,"
	" round(idle_seconds, 3) AS idle_seconds, round(energy_joules, 1) AS energy_joules,"
	" round(throttled_seconds, 3) AS throttled_seconds, shared, problems "
	"FROM jobs JOIN job_gpus ON job = number WHERE " IS_WANTED_GPU " AND number IN"
	" (SELECT number FROM jobs WHERE (running OR seen_ms >= :since_ms)"
	"  AND (:wanted IS NULL OR job_id_matches(kind, id, sluid, :wanted))"
	"  AND (:uid IS NULL OR uid = :uid) AND (:id IS NULL OR (kind = :kind AND id = :id))"
	"  AND EXISTS (SELECT 1 FROM job_gpus WHERE job = number AND " IS_WANTED_GPU ")"
	"  ORDER BY number DESC LIMIT :limit + 1) "
	"ORDER BY number DESC, gpu_index";

/* Gives each job and GPU all the params of its statements. Returns a new array of the GPUs. */
static json_t *complete_params(json_t *jobs)
{
	static const char *const record_keys[] = { "id", "kind", "uid", NULL };
	json_t *gpus = json_array(), *job, *gpu;
	size_t i, k;

	json_array_foreach(jobs, i, job) {
		json_put(job, "pause_ms", json_integer(JOB_PAUSE_MAX_MS));
		json_array_foreach(json_object_get(job, "gpus"), k, gpu)
			json_array_append(gpus, json_copy_members(gpu, job, record_keys));
	}
	return gpus;
}

static int add_jobs(sqlite3 *db, const json_t *input, json_t *output UNUSED)
{
	json_t *jobs = json_object_get(input, "sums"), *gpus = complete_params(jobs);
	int r = sql_run(db, "UPDATE jobs SET running = 0 WHERE running", NULL, NULL);

	if (r == SQLITE_OK)
		r = sql_run_each(db, begin_job, jobs);
	if (r == SQLITE_OK)
		r = sql_run_each(db, continue_job, jobs);
	if (r == SQLITE_OK)
		r = sql_run_each(db, add_to_gpu, gpus);
	if (r == SQLITE_OK)
		r = sql_run(db, forget_old_jobs, input, NULL);
	json_decref(gpus);
	return r;
}

void job_log_add(struct store *store, const json_t *sums)
{
	json_t *input = json_pack("{sO si}", "sums", sums, "kept", JOBS_KEPT_MAX);

	store_write(store, add_jobs, input);
	json_decref(input);
}

static void call_job_id_matches(sqlite3_context *context, int count UNUSED, sqlite3_value **values)
{
	const char *texts[4];

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		texts[i] = (const char *)sqlite3_value_text(values[i]);
	sqlite3_result_int(context, job_id_matches(texts[0], texts[1], texts[2], texts[3]));
}

static json_t *describe_job(const json_t *row)
{
	static const char *const keys[] = { "kind", "id", "sluid", "uid", "user", NULL };
	json_t *job = json_copy_members(json_object(), row, keys);

	json_put(job, "started", time_format(json_get_int(row, "started_ms", 0)));
	if (!json_get_int(row, "running", 0))
		json_put(job, "ended", time_format(json_get_int(row, "seen_ms", 0)));
	json_put(job, "gpus", json_array());
	return job;
}

static json_t *describe_gpu(const json_t *row)
{
	static const char *const keys[] = {
		"index",	   "pci_address",	"partition",	     "seconds",
		"peak_vram_bytes", "mean_busy_percent", "peak_busy_percent", "idle_seconds",
		"energy_joules",   "throttled_seconds", "problems",	     NULL
	};
	json_t *gpu = json_copy_members(json_object(), row, keys);

	json_put(gpu, "shared", json_boolean(json_get_int(row, "shared", 0)));
	return gpu;
}

/* A new array of jobs, oldest first. */
static json_t *group_rows(const json_t *rows)
{
	json_t *jobs = json_array(), *row;
	json_int_t number = -1;
	size_t i;

	json_array_foreach(rows, i, row) {
		if (json_get_int(row, "number", 0) != number)
			json_array_insert_new(jobs, 0, describe_job(row));
		number = json_get_int(row, "number", 0);
		json_array_append_new(json_object_get(json_array_get(jobs, 0), "gpus"),
				      describe_gpu(row));
	}
	return jobs;
}

static int select_jobs(sqlite3 *db, const json_t *input, json_t *output)
{
	json_t *rows = json_array(), *jobs;
	int r = sqlite3_create_function(db, "job_id_matches", 4, SQLITE_UTF8, NULL,
					call_job_id_matches, NULL, NULL);

	if (r == SQLITE_OK)
		r = sql_run(db, select_rows, input, rows);
	jobs = group_rows(rows);
	/* The oldest job is then one too many, or lacks some of its GPUs. */
	if (r == SQLITE_ROW ||
	    (json_int_t)json_array_size(jobs) > json_get_int(input, "limit", 0)) {
		json_array_remove(jobs, 0);
		json_put(output, "truncated", json_true());
	}
	json_put(output, "restricted", json_boolean(json_object_get(input, "uid")));
	json_put(output, "jobs", jobs);
	json_decref(rows);
	return r == SQLITE_ROW ? SQLITE_OK : r;
}

struct store_read *job_log_read(struct store *store, const struct job_filter *filter)
{
	const struct permission *permission = filter->permission;
	json_t *input =
		json_pack("{ss* sI sI ss* sO*}", "wanted", filter->id, "since_ms",
			  (json_int_t)filter->since_ms, "limit", filter->limit, "card",
			  *filter->card ? filter->card : NULL, "partition", filter->partition);
	struct store_read *read;

	if (permission->scope != MAY_KNOW_ALL)
		json_put(input, "uid", json_integer(permission->uid));
	if (permission->scope == MAY_KNOW_OWN_JOB) {
		json_put(input, "kind",
			 json_text(permission->job.kind ? permission->job.kind : ""));
		json_put(input, "id", json_text(permission->job.id));
	}
	read = store_read_new(store, select_jobs, input);
	json_decref(input);
	return read;
}
