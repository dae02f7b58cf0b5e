#include "client/cli/doctor/redact.h"

#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define AROUND_PATHS " '\"=(),:;"

/* Whether @name is in @text, and not merely as a part of a longer run of letters. */
static bool has_name(const char *text, const char *name)
{
	size_t len = name ? strlen(name) : 0;

	for (const char *at = text; len && (at = strcasestr(at, name)); at++)
		if ((at == text || !isalpha((unsigned char)at[-1])) &&
		    !isalpha((unsigned char)at[len]))
			return true;
	return false;
}

static bool has_private_name(const char *text)
{
	const struct passwd *user = getpwuid(getuid());
	struct utsname system = { 0 };

	uname(&system);
	system.nodename[strcspn(system.nodename, ".")] = '\0';
	return has_name(text, user ? user->pw_name : NULL) || has_name(text, getenv("USER")) ||
	       has_name(text, getenv("SUDO_USER")) || has_name(text, system.nodename);
}

static bool is_system_path(const char *path)
{
	static const char *const starts[] = {
		"/dev/dri",  "/dev/dxg", "/dev/kfd", "/etc/",	 "/lib/",	  "/lib64/",
		"/opt/rocm", "/proc/",	 "/sys/",    "/usr/lib", "/run/gpuinfo/",
	};

	array_foreach(start, starts)
		if (text_after(path, *start))
			return !has_private_name(path + strlen(*start));
	return false;
}

static void add_path(struct buffer *out, const char *path)
{
	const char *last = strrchr(path, '/'), *home = strstr(path, "/home/");
	bool is_home = home && home + strlen("/home") == last;

	if (is_system_path(path))
		buffer_puts(out, path);
	else
		buffer_printf(out, "...%s", is_home || has_private_name(last) ? "" : last);
}

/* What follows the folder @start in @text, or NULL. Its name may have spaces in it. */
static const char *after_folder(const char *text, const char *start)
{
	const char *rest = start && strlen(start) > 1 ? text_after(text, start) : NULL;

	return rest && (*rest == '/' || strchr(AROUND_PATHS, *rest)) ? rest : NULL;
}

static bool is_uuid(const char *word)
{
	return !strncasecmp(word, "GPU-", strlen("GPU-")) &&
	       isxdigit((unsigned char)word[strlen("GPU-")]);
}

/* Adds what stands for the word at @text, and returns the end of that word. */
static const char *add_word(struct buffer *out, const char *text, const char *operand)
{
	const char *in_operand = after_folder(text, operand);
	const char *in_home = after_folder(text, getenv("HOME"));
	const char *rest = in_operand ? in_operand : in_home ? in_home : text;
	size_t len = strcspn(rest, AROUND_PATHS);
	char *word = xstrndup(rest, len);
	bool is_absolute = *word == '/' && !in_operand;

	buffer_puts(out, in_operand ? "PATH" : in_home && !len ? "~" : "");
	if (is_uuid(word))
		buffer_puts(out, "GPU-...");
	else if (is_absolute || (strchr(word, '/') && has_private_name(word)))
		add_path(out, word);
	else
		buffer_puts(out, word);
	free(word);
	return rest + len;
}

json_t *redact(const char *text, const char *operand)
{
	struct buffer out = { 0 };
	json_t *result;

	while (*text) {
		size_t between = strspn(text, AROUND_PATHS);

		buffer_add(&out, text, between);
		text = add_word(&out, text + between, operand);
	}
	result = json_text(buffer_text(&out));
	buffer_free(&out);
	return result;
}
