/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of the configuration file. inih would hide an empty section, cut long lines and names, and take
 * an indented key for more of the value above. */
#include "daemon/config.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MAX_FILE_BYTES (1U << 20)
#define MAX_KEYS 32

struct reader {
	struct cyc_config *config;
	struct cyc_board_config *board;
	bool in_section;
	unsigned line;
	struct {
		const char *key;
		unsigned line;
	} seen[MAX_KEYS]; /* in this section */
	size_t seen_count;
};

/* A comment begins at the line's start or after white space, outside quotes. */
static void cut_comment(char *line)
{
	char quote = 0;

	for (char *c = line; *c; c++) {
		const bool after_space = c == line || isspace((unsigned char)c[-1]);

		if (quote) {
			quote = (char)(*c == quote ? 0 : quote);
		} else if ((*c == '"' || *c == '\'') && (after_space || strchr("=,", c[-1])) &&
			   strchr(c + 1, *c)) {
			quote = *c;
		} else if ((*c == ';' || *c == '#') && (after_space || strchr("]\"'", c[-1]))) {
			*c = '\0';
			return;
		}
	}
}

static int read_heading(struct reader *reader, char *line, struct cyc_error *err)
{
	const size_t length = strlen(line);

	if (line[length - 1] != ']')
		return cyc_fail(err, CYC_INVALID, "a heading ends with ']'");
	line[length - 1] = '\0';
	line = cyc_text_trim(line + 1);
	reader->in_section = true;
	reader->board = NULL;
	reader->seen_count = 0;
	if (strcasecmp(line, "daemon") == 0)
		return 0;
	if (strncasecmp(line, "board", 5) != 0 || isalnum((unsigned char)line[5]))
		return cyc_fail(err, CYC_INVALID, "unknown section [%s]; there are [daemon] and [board NAME]",
				line);

	char *name = cyc_text_trim(line + 5);
	const size_t size = strlen(name);

	if (size >= 2 && strchr("\"'", *name) && name[size - 1] == *name) {
		name[size - 1] = '\0';
		name++;
	}
	return cyc_config_add_board(reader->config, name, reader->line, &reader->board, err);
}

static int note_key(struct reader *reader, const char *key, struct cyc_error *err)
{
	if (cyc_config_key_repeats(key) || reader->seen_count == MAX_KEYS)
		return 0;
	for (size_t i = 0; i < reader->seen_count; i++) {
		if (strcmp(reader->seen[i].key, key) == 0)
			return cyc_fail(err, CYC_INVALID, "'%s' is set on line %u already", key,
					reader->seen[i].line);
	}
	reader->seen[reader->seen_count].key = key;
	reader->seen[reader->seen_count++].line = reader->line;
	return 0;
}

static int read_line(struct reader *reader, char *line, struct cyc_error *err)
{
	line = cyc_text_trim(line);
	cut_comment(line);
	line = cyc_text_trim(line);
	if (!*line)
		return 0;
	if (*line == '[')
		return read_heading(reader, line, err);

	char *value = line + strcspn(line, "=:");

	if (!*value)
		return cyc_fail(err, CYC_INVALID, "'%.60s' is neither KEY = VALUE nor a [heading]", line);
	*value++ = '\0';

	char *key = cyc_text_trim(line);

	for (char *c = key; *c; c++)
		*c = (char)(*c == '-' || *c == ' ' ? '_' : tolower((unsigned char)*c));
	if (!reader->in_section)
		return cyc_fail(err, CYC_INVALID, "'%s' must be under [daemon] or [board NAME]", key);

	const int status = note_key(reader, key, err);

	return status ? status : cyc_config_set(reader->config, reader->board, key, value, err);
}

static int read_lines(const char *path, char *text, struct cyc_config *config, struct cyc_error *err)
{
	struct reader reader = { .config = config };

	while (text) {
		reader.line++;

		const int status = read_line(&reader, strsep(&text, "\n"), err);

		if (status) {
			cyc_error_prefix(err, "%s:%u: ", path, reader.line);
			return status;
		}
	}
	return 0;
}

int cyc_config_read(const char *path, struct cyc_config *config, struct cyc_error *err)
{
	const char *slash = strrchr(path, '/');
	struct cyc_file file = { 0 };
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%.*s", slash ? (int)(slash + 1 - path) : 0, path);

	int status = cyc_config_init(config, folder, err);

	if (!status)
		status = cyc_file_read(path, MAX_FILE_BYTES, &file, err);
	if (!status)
		status = cyc_file_as_text(&file, err);
	if (!status && strlen(file.bytes) != file.size)
		status = cyc_fail(err, CYC_INVALID, "%s is not a text file", path);
	if (!status)
		status = read_lines(path, file.bytes, config, err);
	free(file.bytes);
	return status ? status : cyc_config_finish(config, path, err);
}
