#include "client/cli/doctor/finding.h"

#include "proto/util/json.h"
#include "proto/util/log.h"

#include <stdarg.h>
#include <stdio.h>

void finding_add(struct finding *finding, enum status status, const char *format, ...)
{
	char clause[LOG_MESSAGE_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(clause, sizeof(clause), format, args);
	va_end(args);
	buffer_separate(&finding->text, "; ");
	buffer_puts(&finding->text, clause);
	if (status > finding->status)
		finding->status = status;
}

void finding_add_problem(struct finding *finding, enum status status, const json_t *problem)
{
	const char *message = json_get_text(problem, "message");

	finding_add(finding, status, "%s", message ? message : "see 'gpuinfo-cli health'");
}

void finding_name_gpus(struct finding *finding, json_t *indices)
{
	buffer_puts(&finding->text, json_array_size(indices) > 1 ? "GPUs " : "GPU ");
	buffer_add_json_ranges(&finding->text, indices);
	json_decref(indices);
}

void finding_free(struct finding *finding)
{
	buffer_free(&finding->text);
	buffer_free(&finding->command);
}
