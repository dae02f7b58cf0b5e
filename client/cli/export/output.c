#include "client/cli/export/output.h"

#include "client/common/cli.h"
#include "proto/util/alloc.h"
#include "proto/util/file.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct output {
	const char *name;
	int stream; /* a descriptor, or negative if @name is a file to replace */
	char *last_text;
};

struct output *output_open(const char *path)
{
	bool standard = !path || !strcmp(path, "-");
	int stream = standard ? STDOUT_FILENO : file_open_stream(path);
	struct output *output;

	if (stream < 0 && stream != -ENOSTR) {
		log_errno(stream, "cannot open %s", path);
		return NULL;
	}
	output = xmalloc(sizeof(*output));
	*output = (struct output){ .name = standard ? "standard output" : path, .stream = stream };
	return output;
}

void output_close(struct output *output)
{
	if (output->stream > STDERR_FILENO)
		close(output->stream);
	free(output->last_text);
	free(output);
}

bool output_is_file(const struct output *output)
{
	return output->stream < 0;
}

bool output_has_line(const struct output *output, const char *line)
{
	FILE *file = output_is_file(output) ? fopen(output->name, "re") : NULL;
	char *text = NULL;
	size_t size = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getline(&text, &size, file) > 0)
		found = !strcmp(text_trim(text), line);
	free(text);
	fclose(file);
	return found;
}

int output_write(struct output *output, const char *text)
{
	bool is_file = output_is_file(output);
	int r;

	if (output->last_text && !strcmp(output->last_text, text))
		return EXIT_YES;
	r = is_file ? file_replace(output->name, text, strlen(text))
		    : file_write(output->stream, text, strlen(text));
	if (r < 0) {
		log_errno(r, "cannot %s %s", is_file ? "replace" : "write to", output->name);
		return EXIT_UNKNOWN;
	}
	free(output->last_text);
	output->last_text = xstrdup(text);
	return EXIT_YES;
}
