#include "client/cli/when.h"

#include "proto/util/json.h"
#include "proto/util/times.h"

#include <errno.h>
#include <sys/param.h>
#include <time.h>

/* A time without an offset is in the caller's zone, which the daemon does not know. */
int when_put_since(json_t *params, const char *text, struct error *err)
{
	int64_t time_ms;

	if (!text)
		return 0;
	if (time_parse(text, time_now_ms(), &time_ms, err) < 0)
		return error_set(err, -EINVAL, "--since: %s", err->message);
	json_put(params, "since", time_format(MAX(time_ms, 0)));
	return 0;
}

void when_add_local(struct buffer *out, int64_t time_ms)
{
	time_t seconds = time_ms / 1000;
	struct tm parts = { 0 };
	char text[40];

	localtime_r(&seconds, &parts);
	buffer_add(out, text, strftime(text, sizeof(text), "%FT%T%z", &parts));
}

void when_add_member(struct buffer *out, const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);
	struct error ignored;
	int64_t time_ms;

	if (text && time_parse(text, 0, &time_ms, &ignored) == 0)
		when_add_local(out, time_ms);
	else
		buffer_putc(out, '?');
}
