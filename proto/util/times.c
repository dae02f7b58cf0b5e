#include "proto/util/times.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#define DIGITS "0123456789"
/* A century, which keeps all sums far from overflow. */
#define DURATION_MAX_MS (100 * 366 * 86400e3)

int64_t time_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

json_t *time_format(int64_t time_ms)
{
	time_t seconds = time_ms / 1000;
	struct tm parts;
	char text[40];

	if (!gmtime_r(&seconds, &parts))
		return NULL;
	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return json_string(text);
}

/* Any start of a unit's name stands for it, so "m" and "min" are minutes. 0 if it is no unit. */
static double unit_ms(const char *name, size_t len)
{
	static const struct {
		const char *name;
		double ms;
	} units[] = { { "seconds", 1e3 }, { "secs", 1e3 },     { "minutes", 60e3 },
		      { "mins", 60e3 },	  { "ms", 1 },	       { "hours", 3600e3 },
		      { "hrs", 3600e3 },  { "days", 86400e3 }, { "weeks", 7 * 86400e3 } };

	array_foreach(unit, units)
		if (!strncasecmp(unit->name, name, len))
			return unit->ms;
	return 0;
}

/* Reads one number with its unit, and moves the cursor past them. Negative if there is none. */
static double take_amount_ms(const char **cursor)
{
	const char *unit = *cursor + strspn(*cursor, DIGITS ".");
	size_t len = 0;
	char *end;
	double number = strtod(*cursor, &end);

	if (unit == *cursor || end != unit)
		return -1;
	unit += strspn(unit, TEXT_SPACE);
	while (isalpha((unsigned char)unit[len]))
		len++;
	*cursor = unit + len + strspn(unit + len, TEXT_SPACE);
	if ((!len && **cursor) || !unit_ms(unit, len))
		return -1;
	return number * unit_ms(unit, len);
}

int duration_parse(const char *text, int64_t *duration_ms, struct error *err)
{
	const char *cursor = text + strspn(text, TEXT_SPACE);
	double total = 0;

	do {
		double amount = take_amount_ms(&cursor);

		total += amount;
		if (amount < 0 || total > DURATION_MAX_MS)
			return error_set(err, -EINVAL,
					 "'%.64s' is no duration such as 90s, 5m, 12h or 2d", text);
	} while (*cursor);
	/* Rounding up keeps a very short time from becoming 0, which often has its own meaning. */
	*duration_ms = (int64_t)(total + 0.999);
	return 0;
}

/* Reads "HH:MM", perhaps with seconds and their fraction. Returns what follows, or NULL. */
static const char *take_clock(const char *text, struct tm *parts, int *fraction_ms)
{
	text = strptime(text, "%H:%M", parts);
	if (text && *text == ':')
		text = strptime(text, ":%S", parts);
	if (!text || *text != '.')
		return text;
	for (int weight = 100; isdigit((unsigned char)*++text); weight /= 10)
		*fraction_ms += weight * (*text - '0');
	return text;
}

/* Reads a date, "today" or "yesterday". Returns what follows, or NULL. */
static const char *take_day(const char *text, int64_t now_ms, struct tm *parts)
{
	static const char *const days_ago[] = { "today", "yesterday" };
	time_t now = now_ms / 1000;
	struct tm day = { 0 };

	text += strspn(text, TEXT_SPACE);
	for (int ago = 0; ago < (int)ARRAY_SIZE(days_ago); ago++) {
		if (strncasecmp(text, days_ago[ago], strlen(days_ago[ago])) != 0)
			continue;
		localtime_r(&now, &day);
		day.tm_mday -= ago;
		timegm(&day); /* turns day 0 into the last of the month before */
		parts->tm_year = day.tm_year;
		parts->tm_mon = day.tm_mon;
		parts->tm_mday = day.tm_mday;
		return text + strlen(days_ago[ago]);
	}
	return strptime(text, "%Y-%m-%d", parts);
}

static bool parse_date(const char *text, int64_t now_ms, int64_t *time_ms)
{
	struct tm parts = { .tm_isdst = -1 }, zone = { 0 };
	const char *rest = take_day(text, now_ms, &parts);
	int fraction_ms = 0, day = parts.tm_mday;
	bool has_zone;

	if (rest && *rest && strchr("Tt ", *rest) && isdigit((unsigned char)rest[1]))
		rest = take_clock(rest + 1, &parts, &fraction_ms);
	has_zone = rest && rest[strspn(rest, TEXT_SPACE)];
	if (has_zone)
		rest = *rest == 'z' ? rest + 1 : strptime(rest, " %z", &zone);
	if (!rest || rest[strspn(rest, TEXT_SPACE)])
		return false;
	*time_ms =
		(has_zone ? timegm(&parts) - zone.tm_gmtoff : mktime(&parts)) * 1000 + fraction_ms;
	/* Both calls turn February 30 into a day of March. */
	return parts.tm_mday == day;
}

int time_parse(const char *text, int64_t now_ms, int64_t *time_ms, struct error *err)
{
	int64_t ms;

	if (duration_parse(text, &ms, err) == 0)
		*time_ms = now_ms - ms;
	else if (parse_date(text, now_ms, &ms))
		*time_ms = ms;
	else
		return error_set(err, -EINVAL,
				 "'%.64s' is neither a duration such as 12h nor a time such as "
				 "2027-01-02T03:04:05Z",
				 text);
	return 0;
}
