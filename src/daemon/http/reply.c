/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/http/http.h"

#include "base/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The pages are self-contained, and no other may frame them. */
#define PAGE_POLICY                                                                                          \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "         \
	"connect-src 'self'; frame-ancestors 'none'"

static const char *look_up(const struct cyc_exchange *exchange, enum MHD_ValueKind kind, const char *name)
{
	const char *value = MHD_lookup_connection_value(exchange->connection, kind, name);

	return value ? value : "";
}

const char *cyc_exchange_header(const struct cyc_exchange *exchange, const char *name)
{
	return look_up(exchange, MHD_HEADER_KIND, name);
}

const char *cyc_exchange_parameter(const struct cyc_exchange *exchange, const char *name)
{
	return look_up(exchange, MHD_GET_ARGUMENT_KIND, name);
}

bool cyc_exchange_gone(void *exchange)
{
	const union MHD_ConnectionInfo *info = MHD_get_connection_info(
		((struct cyc_exchange *)exchange)->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	struct pollfd watched = { .fd = info ? info->connect_fd : -1, .events = POLLRDHUP };

	return poll(&watched, 1, 0) > 0;
}

enum MHD_Result cyc_reply(struct cyc_exchange *exchange, unsigned code, const char *media_type,
			  struct MHD_Response *response)
{
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type", media_type);
	MHD_add_response_header(response, "Cache-Control", "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "Content-Security-Policy", PAGE_POLICY);
	if (code == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
	if (code == MHD_HTTP_SERVICE_UNAVAILABLE) {
		MHD_add_response_header(response, "Retry-After", "1");
		MHD_add_response_header(response, "Connection", "close");
	}

	const enum MHD_Result result = MHD_queue_response(exchange->connection, code, response);

	MHD_destroy_response(response);
	return result;
}

enum MHD_Result cyc_reply_error(struct cyc_exchange *exchange, unsigned code, const char *format, ...)
{
	char message[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	json_t *json = json_pack("{ss}", "error", cyc_text_clean_lines(message));
	char text[2 * CYC_ERROR_MAX + 32];
	size_t size = CYC_MIN(json_dumpb(json, text, sizeof(text) - 1, 0), sizeof(text) - 1);

	json_decref(json);
	text[size++] = '\n';
	return cyc_reply(exchange, code, "application/json",
			 MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY));
}

enum MHD_Result cyc_reply_failure(struct cyc_exchange *exchange, const struct cyc_error *err)
{
	unsigned code = MHD_HTTP_INTERNAL_SERVER_ERROR;

	if (err->status == CYC_INVALID)
		code = MHD_HTTP_BAD_REQUEST;
	else if (err->status == CYC_UNSUPPORTED)
		code = MHD_HTTP_CONFLICT;
	else if (err->status == CYC_BUSY)
		code = MHD_HTTP_SERVICE_UNAVAILABLE;
	return cyc_reply_error(exchange, code, "%s", err->message);
}

enum MHD_Result cyc_reply_written(struct cyc_exchange *exchange, const char *media_type,
				  int (*write)(void *context, FILE *out, struct cyc_error *err),
				  void *context)
{
	struct cyc_error err;
	char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);
	int status = out ? write(context, out, &err) : cyc_fail_memory(&err);

	if (out && (ferror(out) | fclose(out)) && !status)
		status = cyc_fail_memory(&err);

	struct MHD_Response *response =
		status ? NULL : MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE);

	if (!response)
		free(bytes);
	return status ? cyc_reply_failure(exchange, &err)
		      : cyc_reply(exchange, MHD_HTTP_OK, media_type, response);
}
