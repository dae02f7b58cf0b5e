#include "client/codeobj/program/file.h"

#include "client/codeobj/problem.h"
#include "client/codeobj/program/component.h"
#include "client/codeobj/program/tensile.h"
#include "proto/util/alloc.h"

#include <stdlib.h>

void file_set_damaged(struct file *file, const char *problem)
{
	if (file->damaged)
		return;
	free(file->problem);
	file->problem = xstrdup(problem);
	file->damaged = true;
	file->problem_is_harmless = false;
}

bool file_needs_rocm(const struct file *file)
{
	strings_foreach(name, file->dynamic.needed)
		if (rocm_is_library(name))
			return true;
	return false;
}

static int read_host(struct file *file, const char *name, struct span span,
		     const struct binary *binary)
{
	int r = dynamic_read(&file->dynamic, span);

	/* A file of debug information keeps the segment table of the one that it belongs to. */
	if (r < 0)
		return file->dynamic.has_sections && !binary->dynamic ? 0 : r;
	if (rocm_role_of(name) && file->dynamic.has_sections)
		return rocm_library_read(&file->rocm, name, span, binary);
	return 0;
}

static void note_problem(struct file *file, struct binary *binary, int code)
{
	const char *problem = problem_text(binary, code);

	if (code < 0) {
		file_set_damaged(file, problem);
	} else if (problem) {
		file->problem = xstrdup(problem);
		file->problem_is_harmless =
			file->type == FILE_HOST && !binary->object_count &&
			(binary->cuda || (!file->dynamic.has_sections && !file_needs_rocm(file)));
	}
}

static void read_binary(struct file *file, const char *name, struct input *input,
			const struct buffer *gpus)
{
	struct code_file *code = code_file_open_input(input);
	struct binary *binary = code_file_binary(code);
	bool has_code = (binary->object_count || binary->uses_kpack) &&
			!component_has(component_of_library(name), IS_RUNTIME);
	int r = code_file_failure(code);

	input->err = &binary->err;
	if (r == 0 && file->type == FILE_HOST)
		r = read_host(file, name, span_of(input), binary);
	input->err = NULL;
	/* Even a damaged kpack archive is kept, so that its libraries can say what is wrong. */
	if ((r == 0 && has_code) || file->type == FILE_KPACK) {
		code_file_preload(code, (const struct target *)gpus->data,
				  gpus->len / sizeof(struct target));
		r = code_file_failure(code);
		file->code = code;
	}
	note_problem(file, binary, r);
	file->debug_only = binary->debug_only;
	if (!file->code)
		code_file_close(code);
}

/* These are large, and searching them for GPU code would be in vain. */
static void read_runtime_library(struct file *file, const char *name, struct input *input)
{
	struct binary none = { .dynamic = true };

	input->err = &none.err;
	note_problem(file, &none, read_host(file, name, span_of(input), &none));
	input->err = NULL;
}

static void read_data(struct file *file, const char *name, struct input *input)
{
	struct buffer bytes = { 0 };
	struct error err;

	input->err = &err;
	if (span_load(span_of(input), 0, input->size, "the file", &bytes) < 0)
		file_set_damaged(file, err.message);
	else if (file->type == FILE_PYTORCH)
		pytorch_parse(buffer_text(&bytes), &file->pytorch);
	else if (!tensile_read_index(name, buffer_text(&bytes), bytes.len, &file->pieces))
		file_set_damaged(file, "truncated or corrupt: it is not a Tensile index");
	input->err = NULL;
	buffer_free(&bytes);
}

bool file_is_binary(enum file_type type)
{
	return type == FILE_HOST || type == FILE_GPU_CODE || type == FILE_KPACK;
}

bool file_is_worth_reading(enum file_type type)
{
	return file_is_binary(type) || type == FILE_TENSILE_INDEX || type == FILE_PYTORCH;
}

void file_read(struct file *file, const char *name, struct input *input, const struct buffer *gpus)
{
	if (file->type == FILE_HOST && rocm_role_of(name) != ROLE_HSA &&
	    component_has(component_of_library(name), IS_RUNTIME))
		read_runtime_library(file, name, input);
	else if (file_is_binary(file->type))
		read_binary(file, name, input, gpus);
	else
		read_data(file, name, input);
}

void file_free(struct file *file)
{
	code_file_close(file->code);
	dynamic_free(&file->dynamic);
	rocm_library_free(&file->rocm);
	buffer_free(&file->pieces);
	free(file->problem);
	free(file);
}
