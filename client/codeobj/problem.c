#include "client/codeobj/problem.h"

const char *problem_text(struct binary *binary, int code)
{
	if (code == -EBADMSG)
		error_format(&binary->err, "truncated or corrupt: %s; copy or build it again",
			     binary->err.message);
	if (code == -EFBIG)
		error_format(&binary->err, "corrupt or too large: %s", binary->err.message);
	if (code < 0)
		return binary->err.message;
	return *binary->unsupported.message ? binary->unsupported.message : NULL;
}
