#include "client/codeobj/commands.h"

#include "proto/base/log.h"

bool require_files(const struct cli *cli, const char *command)
{
	if (!*cli->operands)
		log_error("name at least one file; see 'gpuinfo-cli %s --help'", command);
	return *cli->operands != NULL;
}

const char *failure_text(struct binary *binary, int code)
{
	if (code == -EBADMSG)
		error_format(&binary->err, "truncated or corrupt: %s; copy or build it again",
			     binary->err.message);
	if (code == -EFBIG)
		error_format(&binary->err, "corrupt or too large: %s", binary->err.message);
	return binary->err.message;
}

const char *no_code_text(const struct binary *binary)
{
	if (binary->debug_only)
		return "no GPU code: this file has only debug information; name the program or "
		       "library that it belongs to";
	if (binary->dynamic)
		return "no GPU code of its own; it may be in the libraries that ldd lists, see "
		       "gpuinfo-codeobj(1)";
	return "no GPU code";
}

void target_set_add(struct buffer *set, const struct target *target)
{
	records_foreach(struct target, known, *set)
		if (target_equal(known, target))
			return;
	if (set->len < TARGET_SET_MAX * sizeof(*target))
		buffer_add(set, target, sizeof(*target));
}
