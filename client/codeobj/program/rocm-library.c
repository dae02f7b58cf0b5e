#include "client/codeobj/program/rocm-library.h"

#include "client/codeobj/program/name.h"
#include "proto/rocm/libraries.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdlib.h>
#include <sys/param.h>

enum rocm_role rocm_role_of(const char *file_name)
{
	if (text_after(file_name, "libhsa-runtime64"))
		return ROLE_HSA;
	if (text_after(file_name, "libamdhip64"))
		return ROLE_HIP;
	return text_after(file_name, "libamd_comgr") ? ROLE_COMGR : ROLE_NONE;
}

bool rocm_is_library(const char *file_name)
{
	return name_matches(file_name,
			    "libamdhip64* libhsa-* libhiprtc* libMIOpen* librccl* librocm[-_]* "
			    "libroctx* libroctracer* librocprofiler* librocblas* libhipblas* "
			    "librocfft* libhipfft* librocrand* libhiprand* librocsolver* "
			    "libhipsolver* librocsparse* libhipsparse* libtorch_hip* libc10_hip*");
}

/* Appends the sections that hold the library's strings and the versions of its symbols. */
static int load_strings(struct span span, struct buffer *out)
{
	struct buffer names = { 0 };
	struct elf elf = { 0 };
	Elf64_Ehdr header;
	int r = span_peek(span, &header, sizeof(header));

	if (r == 0)
		r = elf_open(&elf, span, &header);
	if (r == 0)
		r = elf_read_sections(&elf);
	if (r == 0)
		r = elf_load_strings(&elf, header.e_shstrndx, &names);
	records_foreach(Elf64_Shdr, section, elf.sections) {
		const char *name = elf_string(&names, section->sh_name);
		struct span content = elf_section_span(&elf, section);

		if (r == 0 && name && (!strcmp(name, ".rodata") || !strcmp(name, ".dynstr")))
			r = span_load(content, 0, content.size, name, out);
	}
	elf_close(&elf);
	buffer_free(&names);
	return r;
}

/* The runtime has a kernel of its own for each processor that it accepts, and three old ones. */
static json_t *list_processors(const struct binary *binary)
{
	json_t *names = json_array();
	bool all_named = true;

	for (size_t i = 0; i < binary->object_count; i++) {
		const struct code_object *object = &binary->objects[i];
		const char *name = object->target.processor;

		if (object->format != FORMAT_HSA || object->version < 4 ||
		    json_has_text(names, name))
			continue;
		all_named &= processor_by_name(name) != NULL;
		json_array_append_new(names, json_text(name));
	}
	/* A list with gaps would deny the processors that are newer than our table. */
	if (all_named && json_array_size(names))
		return names;
	json_decref(names);
	return NULL;
}

static unsigned int parse_release(const char *text)
{
	unsigned int release = 0;
	struct error ignored;

	return runtime_parse_release(text, &release, &ignored) == 0 ? release : 0;
}

/* The build string has quotation marks of its own: "1.15.0-rocm-rel-6.4-43-1a2b3c". */
static const char *find_build(struct buffer *strings)
{
	const char *at = buffer_text(strings), *end = at + strings->len;

	for (; (at = memmem(at, (size_t)(end - at), "\"1.", 3)); at++)
		if (strnlen(at, 128) < 128 && name_matches(at, "\"1.[0-9]*.[0-9]*-*\""))
			return at + 3;
	return NULL;
}

static void read_hsa(struct rocm_library *library, const char *file_name, struct buffer *strings)
{
	const char *build = find_build(strings), *in_name = strstr(file_name, ".so.1.");
	const char *minor = build ? build : in_name ? in_name + strlen(".so.1.") : NULL;
	const char *named = build ? strstr(build, "rocm-rel-") : NULL;
	char text[16] = "";

	if (named) {
		named += strlen("rocm-rel-");
		memcpy(text, named, MIN(strspn(named, "0123456789."), sizeof(text) - 1));
	}
	library->release = parse_release(text);
	library->exact = library->release != 0;
	if (!library->exact && minor)
		library->release = release_of_hsa((unsigned int)strtoul(minor, NULL, 10), 0,
						  json_has_text(library->processors, "gfx1152"));
}

/* A full name such as libamdhip64.so.6.4.43484 gives the release, but wheels cut names short. */
static void read_hip(struct rocm_library *library, const char *file_name, struct buffer *strings)
{
	const char *in_name = strstr(file_name, ".so.");
	unsigned int named = in_name ? parse_release(in_name + strlen(".so.")) : 0;

	library->processors = hip_read_processors(buffer_text(strings), strings->len);
	library->kpack = support_if(hip_read_kpack(strings->data, strings->len));
	library->exact = named && strchr(in_name + strlen(".so."), '.');
	library->release =
		library->exact ? named : MAX(named, hip_read_release(strings->data, strings->len));
}

int rocm_library_read(struct rocm_library *library, const char *file_name, struct span span,
		      const struct binary *binary)
{
	struct buffer strings = { 0 };
	int r = load_strings(span, &strings);

	*library = (struct rocm_library){ .role = rocm_role_of(file_name) };
	if (r == 0 && library->role == ROLE_HSA) {
		library->processors = list_processors(binary);
		read_hsa(library, file_name, &strings);
	}
	if (r == 0 && library->role == ROLE_HIP)
		read_hip(library, file_name, &strings);
	if (r == 0 && library->role == ROLE_COMGR)
		library->spirv = support_if(comgr_read_spirv(buffer_text(&strings), strings.len));
	buffer_free(&strings);
	return r;
}

void rocm_library_free(struct rocm_library *library)
{
	json_decref(library->processors);
}
