/* The processes on the GPUs, and the jobs that they belong to. */
#include "client/libgpuinfo/value.h"

int gpuinfo_process_get_pid(const struct gpuinfo_process *process, uint64_t *out)
{
	return gpuinfo_value_uint(process, "pid", out);
}

int gpuinfo_process_get_uid(const struct gpuinfo_process *process, uint64_t *out)
{
	return gpuinfo_value_uint(process, "uid", out);
}

const char *gpuinfo_process_get_name(const struct gpuinfo_process *process)
{
	return gpuinfo_value_text(process, "name");
}

const char *gpuinfo_process_get_user(const struct gpuinfo_process *process)
{
	return gpuinfo_value_text(process, "user");
}

const struct gpuinfo_job *gpuinfo_process_get_job(const struct gpuinfo_process *process)
{
	return gpuinfo_value_find(process, "job");
}

size_t gpuinfo_process_get_gpu_count(const struct gpuinfo_process *process)
{
	return gpuinfo_value_count(process, "gpus");
}

const struct gpuinfo_gpu *gpuinfo_process_get_gpu(const struct gpuinfo_process *process,
						  size_t position)
{
	return gpuinfo_value_item(process, "gpus", position);
}

const char *gpuinfo_job_get_kind(const struct gpuinfo_job *job)
{
	return gpuinfo_value_text(job, "kind");
}

const char *gpuinfo_job_get_id(const struct gpuinfo_job *job)
{
	return gpuinfo_value_text(job, "id");
}

int gpuinfo_job_get_started(const struct gpuinfo_job *job, int64_t *out)
{
	return gpuinfo_value_time(job, "started", out);
}

int gpuinfo_job_get_ended(const struct gpuinfo_job *job, int64_t *out)
{
	return gpuinfo_value_time(job, "ended", out);
}

size_t gpuinfo_job_get_gpu_count(const struct gpuinfo_job *job)
{
	return gpuinfo_value_count(job, "gpus");
}

const struct gpuinfo_gpu *gpuinfo_job_get_gpu(const struct gpuinfo_job *job, size_t position)
{
	return gpuinfo_value_item(job, "gpus", position);
}
