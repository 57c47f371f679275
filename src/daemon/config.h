/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_CONFIG_H
#define CYC_DAEMON_CONFIG_H

#include "base/array.h"
#include "daemon/limits.h"
#include "image/image.h"
#include "job/request.h"
#include "probe/options.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/types.h>

#define CYC_MAX_TOKEN 512

/* A function or an interrupt that a board times in the background. */
struct cyc_timed {
	char *what;
	uint64_t budget; /* for one call; 0 for none */
	bool budget_in_ns;
	char *budget_text;
	bool is_irq;
	bool is_period; /* it stands for a budget on the period of the interrupt of that name */
};

/* It owns its strings, probe.openocd_configs too, and never changes once it has been read. */
struct cyc_board_config {
	char name[CYC_MAX_BOARD_NAME + 1];
	struct cyc_probe_options probe;
	char *elves[CYC_IMAGE_MAX_FILES];
	size_t elf_count;
	uint32_t offset;
	uint64_t clock_hz;
	uint64_t rate_hz; /* 0: no sampling */
	struct cyc_timed timed[CYC_MAX_SITES];
	size_t timed_count;
	char *watched[CYC_MAX_SITES];
	size_t watched_count;
	enum cyc_method method;
	bool allow_halt;
	unsigned line; /* of its heading */
};

struct cyc_address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
};

/* Who may use the daemon, beside the user that it runs as. */
struct cyc_admission {
	char token[CYC_MAX_TOKEN + 1]; /* empty for none */
	bool has_group;
	gid_t group;
};

struct cyc_config {
	char *folder; /* which relative paths start from */
	struct cyc_address listen;
	char *data_dir;
	uint64_t retention_ns;
	char *token_file;
	char *group;
	struct cyc_admission access;
	CYC_ARRAY(struct cyc_board_config *) boards;
};

/* config.c */

/* The defaults, and no board. config must be released even after a failure. */
int cyc_config_init(struct cyc_config *config, const char *folder, struct cyc_error *err);
void cyc_config_release(struct cyc_config *config);
void cyc_board_config_free(struct cyc_board_config *board);

int cyc_config_add_board(struct cyc_config *config, const char *name, unsigned line,
			 struct cyc_board_config **board, struct cyc_error *err);

/* Checks what no single key can, and reads the token. path is for messages, and may be NULL. */
int cyc_config_finish(struct cyc_config *config, const char *path, struct cyc_error *err);

/* Reads token_file again. A failure leaves the token as it was. */
int cyc_config_read_token(struct cyc_config *config, struct cyc_error *err);

/* config_print.c */

/* Every setting but the token, as a file that means the same. */
void cyc_config_print(const struct cyc_config *config, FILE *out);

bool cyc_board_config_equal(const struct cyc_board_config *a, const struct cyc_board_config *b);

/* config_keys.c */

/* board is NULL for the daemon's own keys. value may be changed. */
int cyc_config_set(struct cyc_config *config, struct cyc_board_config *board, const char *key, char *value,
		   struct cyc_error *err);
bool cyc_config_is_daemon_key(const char *key);

/* Whether the key adds to a list, and so may stand twice. */
bool cyc_config_key_repeats(const char *key);

/* config_file.c: init, every line, and finish. config must be released even after a failure. */
int cyc_config_read(const char *path, struct cyc_config *config, struct cyc_error *err);

/* address.c */

struct cyc_address_text {
	char text[INET6_ADDRSTRLEN + 16];
};

/* "127.0.0.1:9763", "[::1]:9763", "localhost", "9763". No name is looked up. */
int cyc_address_parse(const char *text, struct cyc_address *address, struct cyc_error *err);
struct cyc_address_text cyc_address_format(const struct cyc_address *address);
bool cyc_address_is_loopback(const struct cyc_address *address);

#endif
