#include "client/codeobj/program/pytorch.h"

#include "proto/util/text.h"

#include <stdio.h>

#define VALUE_MAX sizeof(((struct pytorch *)NULL)->version)

/* Reads a line such as "hip: Optional[str] = '6.2.41133'". Returns whether it assigns @name. */
static bool read_assignment(const char *line, const char *name, char *value)
{
	const char *rest = text_after(line, name);

	if (!rest || !*rest || !strchr(" :=", *rest))
		return false;
	rest += strcspn(rest, "=\n");
	if (*rest != '=')
		return false;
	rest += 1 + strspn(rest + 1, " ");
	if (*rest != '\'' && *rest != '"')
		return text_after(rest, "None") != NULL;
	snprintf(value, VALUE_MAX, "%.*s", (int)strcspn(rest + 1, "'\"\n"), rest + 1);
	return true;
}

void pytorch_parse(const char *text, struct pytorch *out)
{
	const char *line;
	size_t len;

	*out = (struct pytorch){ 0 };
	while ((line = text_next_word(&text, "\r\n", &len))) {
		read_assignment(line, "__version__", out->version);
		read_assignment(line, "cuda", out->cuda);
		out->assigns_hip |= read_assignment(line, "hip", out->hip);
	}
}
