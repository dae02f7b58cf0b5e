#include "daemon/config.h"

#include "proto/model/compare-ignored.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/util/times.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <sys/stat.h>

#define CONFIG_DEFAULT SYSCONFDIR "/gpuinfo/gpuinfod.conf"
/* Every rule is tried on every GPU at every sample. */
#define RULES_MAX 64
/* inih keeps 49 bytes of a section's heading, and silently drops the rest. */
#define RULE_CODE_MAX 40
#define CODE_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

struct config_parser {
	struct config *config;
	FILE *file;
	int line, rule_lines[RULES_MAX];
	int failed_line; /* of the first mistake, or 0 */
	struct error *err;
	struct rule *rule; /* whose section this is, or NULL */
	json_t *seen;	   /* the line of each setting so far, by its section and name */
};

static void lower(char *text)
{
	for (; *text; text++)
		*text = (char)tolower((unsigned char)*text);
}

static int set_expect(struct config_parser *parser, const char *value)
{
	uint64_t count;

	if (!text_to_u64(value, 10, &count) || count > INT32_MAX)
		return error_set(parser->err, -EINVAL, "expect takes a whole number, not '%s'",
				 value);
	parser->config->expect = (json_int_t)count;
	return 0;
}

static int load_inventory(const char *path, struct inventory **out, struct error *err)
{
	json_error_t error;
	char start[4] = "";
	struct stat st;
	json_t *json;
	FILE *file;

	/* Opening a pipe would stop the daemon until someone wrote to it. */
	if (stat(path, &st) == 0 && !S_ISREG(st.st_mode))
		return error_set(err, -EINVAL, "it is not a regular file");
	file = fopen(path, "re");
	if (!file)
		return error_set(err, -EIO, "%s", strerror(errno));
	if (!fgets(start, sizeof(start), file) || strcmp(start, UTF8_MARK) != 0)
		fseek(file, 0, SEEK_SET);
	json = json_loadf(file, 0, &error);
	fclose(file);
	if (!json)
		return error_set(err, -EBADMSG,
				 "%s on line %d; save one node with 'gpuinfo-cli query --json'",
				 error.text, error.line);
	return inventory_new(json, out, err);
}

static int set_baseline(struct config_parser *parser, const char *value)
{
	struct config *config = parser->config;
	struct error *err = parser->err;

	if (*value != '/')
		return error_set(err, -EINVAL, "baseline takes an absolute path, not '%s'", value);
	if (load_inventory(value, &config->baseline, err) < 0 ||
	    inventory_require_known(config->baseline, err) < 0)
		return error_set(err, -EINVAL, "cannot use the baseline %s: %s", value,
				 err->message);
	config->baseline_path = xstrdup(value);
	return 0;
}

static int add_baseline_ignored(struct config_parser *parser, const char *value)
{
	return ignored_parse(value, parser->config->baseline_ignored, parser->err);
}

static int set_private(struct config_parser *parser, const char *value)
{
	parser->config->private_processes = text_has_word("yes true on 1", " ", value);
	if (!parser->config->private_processes && !text_has_word("no false off 0", " ", value))
		return error_set(parser->err, -EINVAL, "private takes yes or no, not '%s'", value);
	return 0;
}

static int set_severity(struct config_parser *parser, const char *code, const char *value)
{
	struct suggestion suggestion = { .typed = code };

	if (!problem_kind_find(code)) {
		for (const struct problem_kind *kind = problem_kinds; kind->code; kind++)
			suggestion_offer(&suggestion, kind->code);
		return error_set(parser->err, -EINVAL, "unknown problem '%s'%s; see gpuinfod(8)",
				 code, suggestion_hint(&suggestion));
	}
	if (!text_has_word("error warning ignore", " ", value))
		return error_set(parser->err, -EINVAL,
				 "a severity is error, warning or ignore, not '%s'", value);
	if (!strcmp(value, "ignore") && problem_has_trait(code, IS_ESSENTIAL))
		return error_set(parser->err, -EINVAL,
				 "%s cannot be ignored, since it says that the GPUs are not known",
				 code);
	json_put(parser->config->severities, code, json_string(value));
	return 0;
}

static bool follows_from_rules(const struct field *table, const struct field *field)
{
	return table == inventory_fields &&
	       text_has_word("healthy problems generation", " ", field->key);
}

static int add_rule_term(struct config_parser *parser, const char *value)
{
	struct rule *rule = parser->rule;
	int r;

	json_array_append_new(json_object_get(rule->params, "where"), json_text(value));
	where_free(&rule->where);
	r = where_init(&rule->where, status_fields, rule->params, parser->err);
	if (r == 0 && where_uses(&rule->where, follows_from_rules))
		return error_set(parser->err, -EINVAL,
				 "a rule cannot test healthy, problems or generation, which follow "
				 "from the rules");
	return r;
}

static int set_rule_duration(struct config_parser *parser, const char *value)
{
	return duration_parse(value, &parser->rule->for_ms, parser->err);
}

static int set_rule_severity(struct config_parser *parser, const char *value)
{
	if (!text_has_word("error warning", " ", value))
		return error_set(parser->err, -EINVAL,
				 "a rule's severity is error or warning, not '%s'", value);
	parser->rule->severity = strcmp(value, "error") ? SEVERITY_WARNING : SEVERITY_ERROR;
	return 0;
}

static const struct setting {
	const char *section, *name;
	int (*set)(struct config_parser *parser, const char *value);
	bool keeps_case, repeats;
} settings[] = {
	{ "health", "expect", .set = set_expect },
	{ "health", "baseline", set_baseline, .keeps_case = true },
	{ "health", "baseline_ignore", add_baseline_ignored, .repeats = true },
	{ "processes", "private", .set = set_private },
	{ "rule", "where", add_rule_term, .keeps_case = true, .repeats = true },
	{ "rule", "for", .set = set_rule_duration },
	{ "rule", "severity", .set = set_rule_severity },
};

static int check_rule_code(const struct config_parser *parser, const char *code)
{
	if (!isalpha((unsigned char)*code) || code[strspn(code, CODE_CHARACTERS)] ||
	    strlen(code) > RULE_CODE_MAX)
		return error_set(parser->err, -EINVAL,
				 "a rule needs a name of up to %d letters, digits and underscores, "
				 "as in [rule warm_hbm]",
				 RULE_CODE_MAX);
	if (problem_kind_find(code))
		return error_set(parser->err, -EINVAL,
				 "%s is one of gpuinfod's own problems; give the rule another name",
				 code);
	if (parser->config->rule_count == RULES_MAX)
		return error_set(parser->err, -EINVAL, "there are more than %d rules", RULES_MAX);
	return 0;
}

static int begin_rule(struct config_parser *parser, const char *code)
{
	struct config *config = parser->config;

	for (size_t i = 0; i < config->rule_count; i++)
		if (!strcmp(config->rules[i].code, code))
			return error_set(parser->err, -EINVAL, "line %d already has a rule %s",
					 parser->rule_lines[i], code);
	if (check_rule_code(parser, code) < 0)
		return -EINVAL;
	config->rules = xreallocarray(config->rules, config->rule_count + 1, sizeof(struct rule));
	parser->rule_lines[config->rule_count] = parser->line;
	parser->rule = &config->rules[config->rule_count++];
	*parser->rule =
		(struct rule){ .code = xstrdup(code), .params = json_pack("{s[]}", "where") };
	return 0;
}

static int begin_section(struct config_parser *parser, char *heading)
{
	const char *name = text_trim(heading), *code;

	lower(heading);
	code = text_after(name, "rule");
	parser->rule = NULL;
	if (code && (!*code || isspace((unsigned char)*code)))
		return begin_rule(parser, code + strspn(code, TEXT_SPACE));
	if (text_has_word("health severity processes", " ", name))
		return 0;
	return error_set(parser->err, -EINVAL,
			 "unknown section [%s]; there are [health], [severity], [processes] and "
			 "[rule NAME]",
			 name);
}

static int check_first_use(struct config_parser *parser, const char *section, const char *name)
{
	struct error key;
	json_int_t line;

	error_format(&key, "%s %s", section, name);
	line = json_get_int(parser->seen, key.message, 0);
	if (line)
		return error_set(parser->err, -EINVAL, "line %lld already sets %s", line, name);
	json_put(parser->seen, key.message, json_integer(parser->line));
	return 0;
}

static int apply(struct config_parser *parser, const char *section, const char *name, char *value)
{
	const char *kind = parser->rule ? "rule" : section;
	struct suggestion suggestion = { .typed = name };

	if (!*section)
		return error_set(parser->err, -EINVAL,
				 "%s comes before any section, such as [health]", name);
	if (!strcmp(kind, "severity")) {
		lower(value);
		return check_first_use(parser, section, name) < 0
			       ? -EINVAL
			       : set_severity(parser, name, value);
	}
	array_foreach(setting, settings) {
		if (strcmp(setting->section, kind) != 0)
			continue;
		suggestion_offer(&suggestion, setting->name);
		if (strcmp(setting->name, name) != 0)
			continue;
		if (!setting->repeats && check_first_use(parser, section, name) < 0)
			return -EINVAL;
		if (!setting->keeps_case)
			lower(value);
		return setting->set(parser, value);
	}
	return error_set(parser->err, -EINVAL, "unknown setting '%s' in [%s]%s", name, section,
			 suggestion_hint(&suggestion));
}

static int on_setting(void *data, const char *section, const char *name, const char *value)
{
	char *texts[] = { xstrdup(section), xstrdup(name), xstrdup(value) };
	struct config_parser *parser = data;

	lower(texts[0]);
	lower(texts[1]);
	if (apply(parser, text_trim(texts[0]), texts[1], texts[2]) < 0)
		parser->failed_line = parser->line;
	array_foreach(text, texts)
		free(*text);
	return 1;
}

static int check_heading(struct config_parser *parser, const char *line)
{
	const char *end = strchr(line, ']'), *rest;
	char *heading;
	int r;

	if (*line != '[' || !end)
		return 0;
	rest = end + 1 + strspn(end + 1, TEXT_SPACE);
	if (*rest && !strchr(";#", *rest))
		return error_set(parser->err, -EINVAL, "a [section] needs a line to itself");
	heading = xstrndup(line + 1, (size_t)(end - line - 1));
	r = begin_section(parser, heading);
	free(heading);
	return r;
}

/* This is all that inih would skip, so that it finds no heading where we have seen none. */
static const char *skip_indent(const char *line)
{
	while (isspace((unsigned char)*line) || text_after(line, UTF8_MARK))
		line += isspace((unsigned char)*line) ? 1 : strlen(UTF8_MARK);
	return line;
}

/* After a value, inih knows only the comment that begins with a semicolon. */
static void convert_hash_comment(char *line)
{
	for (; *line; line++)
		if (isblank((unsigned char)*line) && line[1] == '#')
			line[1] = ';';
}

/*
 * inih tells its handler neither the line's number nor that a section has begun. It splits a long
 * line in two, takes an indented one for more of the last value, and drops what follows a heading.
 * So it gets its lines from here.
 */
static char *read_line(char *line, int size, void *data)
{
	struct config_parser *parser = data;
	const char *start;

	if (parser->failed_line || !fgets(line, size, parser->file))
		return NULL;
	parser->line++;
	if (!strchr(line, '\n') && !feof(parser->file)) {
		error_format(parser->err, "the line has a NUL byte, or more than %d bytes",
			     size - 2);
		parser->failed_line = parser->line;
		return NULL;
	}
	start = skip_indent(line);
	memmove(line, start, strlen(start) + 1);
	convert_hash_comment(line);
	if (check_heading(parser, line) < 0)
		parser->failed_line = parser->line;
	return line;
}

/* Returns the line of the first mistake, or 0. */
static int parse(struct config_parser *parser)
{
	int line = ini_parse_stream(read_line, parser, on_setting, parser);
	const struct config *config = parser->config;

	if (line > 0)
		return error_set(parser->err, line, "this is neither [section] nor name = value");
	if (parser->failed_line)
		return parser->failed_line;
	for (size_t i = 0; i < config->rule_count; i++)
		if (where_is_empty(&config->rules[i].where))
			return error_set(parser->err, parser->rule_lines[i],
					 "the rule %s has no where", config->rules[i].code);
	return 0;
}

struct config *config_new(void)
{
	struct config *config = xcalloc(1, sizeof(*config));

	config->severities = json_object();
	config->baseline_ignored = json_array();
	return config;
}

void config_free(struct config *config)
{
	if (!config)
		return;
	for (size_t i = 0; i < config->rule_count; i++) {
		where_free(&config->rules[i].where);
		json_decref(config->rules[i].params);
		free(config->rules[i].code);
	}
	free(config->rules);
	json_decref(config->severities);
	inventory_unref(config->baseline);
	free(config->baseline_path);
	json_decref(config->baseline_ignored);
	free(config);
}

int config_read(FILE *file, const char *name, struct config **out, struct error *err)
{
	struct config_parser parser = { config_new(), file, .err = err, .seen = json_object() };
	int line = parse(&parser), r = 0;

	if (ferror(file))
		r = error_set(err, -EIO, "cannot read %s: %s", name, strerror(errno));
	else if (line)
		r = error_set(err, -EINVAL, "%s:%d: %s", name, line, err->message);
	json_decref(parser.seen);
	if (r < 0)
		config_free(parser.config);
	else
		*out = parser.config;
	return r;
}

int config_load(const char *path, struct config **out, struct error *err)
{
	const char *name = path ? path : CONFIG_DEFAULT;
	FILE *file = fopen(name, "re");
	int r;

	if (!file && !path && errno == ENOENT) {
		*out = config_new();
		return 0;
	}
	if (!file)
		return error_set(err, -EIO, "cannot read %s: %s", name, strerror(errno));
	r = config_read(file, name, out, err);
	fclose(file);
	return r;
}
