#include "client/codeobj/judge/code-file.h"

#include "client/codeobj/judge/parallel.h"
#include "proto/rocm/kinship.h"
#include "proto/rocm/match.h"
#include "proto/util/alloc.h"

#include <pthread.h>
#include <stdlib.h>

/* A smaller file is read before a thread would have started. */
#define THREADED_BYTES_MIN MIB

struct code_file {
	struct binary binary;
	struct target *labels;
	struct summary **summaries;
	int failure;
	kpack_opener *opener;
	void *opener_data;
};

/* What one thread reads with. It is used again, since its zstd window is costly to set up. */
struct bundle_reader {
	struct binary *binary;
	struct metadata metadata;
	struct bundle_reader *next;
};

struct preload {
	struct code_file *file;
	const struct target *gpus;
	size_t gpu_count;

	pthread_mutex_t lock; /* for the rest, and for the file's failure and messages */
	struct bundle_reader *idle_readers;
	size_t failed_bundle;
};

/* Whether some ROCm, under some policy, could choose code with this @label for the @gpu. */
static bool could_be_chosen(const struct target *label, const struct target *gpu)
{
	const struct processor *processor;

	/* Libraries often have each kernel for both settings, which would double the reading. */
	if (!match_features(&(struct target){ .xnack = label->xnack }, gpu))
		return false;
	if (!processor_is_generic(label->processor))
		return !strcmp(label->processor, TARGET_SPIRV) ||
		       kinship_of(label->processor, gpu->processor) <= KINSHIP_RELATIVE;
	/* The runtime may report a family for a processor that is newer than our table. */
	processor = processor_by_name(gpu->processor);
	return !processor || (processor->generic && !strcmp(processor->generic, label->processor));
}

static bool is_wanted(const struct preload *preload, size_t position)
{
	const struct code_object *object = &preload->file->binary.objects[position];

	if (!object->entry_id && object_has_new_processor(object))
		return true;
	for (size_t i = 0; i < preload->gpu_count; i++)
		if (could_be_chosen(&object->label, &preload->gpus[i]) ||
		    could_be_chosen(&object->target, &preload->gpus[i]))
			return true;
	return false;
}

static int read_object(struct code_file *file, struct bundle_reader *reader, size_t position)
{
	struct code_object *object = &file->binary.objects[position];
	int r = metadata_load(&reader->metadata, reader->binary, object);

	if (r < 0)
		return r;
	file->summaries[position] = xcalloc(1, sizeof(struct summary));
	r = summary_read(file->summaries[position], &reader->metadata);
	if (!object->entry_id)
		file->labels[position] = file->summaries[position]->target;
	if (r == 0 && object->packed)
		r = packed_input_verify(object->packed);
	return r;
}

static int read_bundle(const struct preload *preload, struct bundle_reader *reader,
		       struct bundle *bundle)
{
	struct code_file *file = preload->file;
	size_t end = bundle->first + bundle->count;
	bool has_kernel_list = false;
	int r = 0;

	binary_take_bundle(reader->binary, bundle);
	for (size_t i = bundle->first; r == 0 && i < end; i++) {
		if (!is_wanted(preload, i))
			continue;
		r = read_object(file, reader, i);
		has_kernel_list |= file->binary.objects[i].format == FORMAT_HSA;
	}
	/* Any entry tells which kernels a GPU without code would lose, since all have the same. */
	for (size_t i = bundle->first; r == 0 && !has_kernel_list && i < end; i++) {
		if (!file->summaries[i])
			r = read_object(file, reader, i);
		has_kernel_list = file->binary.objects[i].format == FORMAT_HSA;
	}
	/* HIP unpacks the whole bundle, so damage anywhere in it loses every entry. */
	if (r == 0 && bundle->packed)
		r = packed_input_verify(bundle->packed);
	binary_release_bundle(reader->binary);
	return r;
}

/* Gives NULL if an earlier bundle has failed, which makes this one of no interest. */
static struct bundle_reader *take_reader(struct preload *preload, size_t bundle)
{
	struct binary *binary = &preload->file->binary;
	struct bundle_reader *reader = NULL;

	pthread_mutex_lock(&preload->lock);
	if (bundle < preload->failed_bundle && preload->idle_readers) {
		reader = preload->idle_readers;
		preload->idle_readers = reader->next;
	} else if (bundle < preload->failed_bundle) {
		reader = xcalloc(1, sizeof(*reader));
		reader->binary = binary_share(binary);
	}
	pthread_mutex_unlock(&preload->lock);
	return reader;
}

static void preload_bundle(size_t bundle, void *data)
{
	struct preload *preload = data;
	struct binary *binary = &preload->file->binary;
	struct bundle_reader *reader = take_reader(preload, bundle);
	int r;

	if (!reader)
		return;
	r = read_bundle(preload, reader, &binary->bundles[bundle]);
	pthread_mutex_lock(&preload->lock);
	if (r < 0 && bundle < preload->failed_bundle) {
		preload->failed_bundle = bundle;
		preload->file->failure = r;
		binary->err = reader->binary->err;
	}
	if (!*binary->unsupported.message && *reader->binary->unsupported.message)
		binary->unsupported = reader->binary->unsupported;
	reader->next = preload->idle_readers;
	preload->idle_readers = reader;
	pthread_mutex_unlock(&preload->lock);
}

void code_file_preload(struct code_file *file, const struct target *gpus, size_t count)
{
	struct preload preload = {
		.file = file,
		.gpus = gpus,
		.gpu_count = count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.failed_bundle = SIZE_MAX,
	};
	size_t bundles = file->failure ? 0 : file->binary.bundle_count;

	if (file->binary.input->size >= THREADED_BYTES_MIN)
		parallel_for(bundles, preload_bundle, &preload);
	else
		for (size_t i = 0; i < bundles; i++)
			preload_bundle(i, &preload);
	while (preload.idle_readers) {
		struct bundle_reader *reader = preload.idle_readers;

		preload.idle_readers = reader->next;
		metadata_free(&reader->metadata);
		binary_unshare(reader->binary);
		free(reader);
	}
	binary_stop_reading(&file->binary);
}

struct code_file *code_file_open_input(const struct input *input)
{
	struct code_file *file = xcalloc(1, sizeof(*file));
	const struct binary *binary = &file->binary;

	file->failure = binary_open_input(&file->binary, input);
	file->labels = xcalloc(binary->object_count, sizeof(*file->labels));
	file->summaries = xcalloc(binary->object_count, sizeof(*file->summaries));
	for (size_t i = 0; i < binary->object_count; i++) {
		const struct code_object *object = &binary->objects[i];

		file->labels[i] = object->entry_id ? object->label : object->target;
	}
	return file;
}

void code_file_close(struct code_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->binary.object_count; i++)
		summary_free(file->summaries[i]);
	free(file->summaries);
	free(file->labels);
	binary_close(&file->binary);
	free(file);
}

int code_file_failure(const struct code_file *file)
{
	return file->failure;
}

struct binary *code_file_binary(struct code_file *file)
{
	return &file->binary;
}

const struct target *code_file_labels(const struct code_file *file)
{
	return file->labels;
}

const struct summary *code_file_summary(const struct code_file *file, size_t position)
{
	return file->summaries[position];
}

void code_file_set_opener(struct code_file *file, kpack_opener *opener, void *data)
{
	file->opener = opener;
	file->opener_data = data;
}

bool code_file_has_opener(const struct code_file *file)
{
	return file->opener;
}

struct code_file *code_file_open_archive(const struct code_file *file, const char *path)
{
	return file->opener(file->opener_data, path);
}
