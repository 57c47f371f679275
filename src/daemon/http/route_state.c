/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The routes that tell how things are now. None waits for a worker. */
#include "daemon/http/http.h"

#include "report/html/status_page.h"
#include "report/json_writer.h"

#include <stdlib.h>

static int write_page(void *context, FILE *out, struct cyc_error *err)
{
	(void)context;
	(void)err;
	cyc_status_page_write(out);
	return 0;
}

static enum MHD_Result get_page(struct cyc_exchange *exchange)
{
	return cyc_reply_written(exchange, CYC_STATUS_PAGE_MEDIA_TYPE, write_page, NULL);
}

static enum MHD_Result get_health(struct cyc_exchange *exchange)
{
	char text[] = "ok\n";

	return cyc_reply(exchange, MHD_HTTP_OK, "text/plain",
			 MHD_create_response_from_buffer(sizeof(text) - 1, text, MHD_RESPMEM_MUST_COPY));
}

static int write_metrics(void *fleet, FILE *out, struct cyc_error *err)
{
	struct cyc_figures *figures;
	size_t count;
	const int status = cyc_fleet_figures(fleet, &figures, &count, err);

	if (!status)
		cyc_metrics_write(figures, count, cyc_fleet_reload_failed(fleet), out);
	free(figures);
	return status;
}

static enum MHD_Result get_metrics(struct cyc_exchange *exchange)
{
	return cyc_reply_written(exchange, "text/plain; version=0.0.4; charset=utf-8", write_metrics,
				 exchange->server->fleet);
}

static int write_boards(void *fleet, FILE *out, struct cyc_error *err)
{
	struct cyc_json json = { .out = out };
	struct cyc_figures *figures;
	size_t count;
	const int status = cyc_fleet_figures(fleet, &figures, &count, err);

	if (status)
		return status;
	cyc_json_open(&json, NULL, '{');
	cyc_json_count(&json, "schema", 1);
	cyc_json_string(&json, "version", PACKAGE_VERSION);
	cyc_json_open(&json, "boards", '[');
	for (size_t i = 0; i < count; i++)
		cyc_figures_write_json(&figures[i], &json);
	cyc_json_close(&json, ']');
	cyc_json_close(&json, '}');
	free(figures);
	return 0;
}

static enum MHD_Result get_boards(struct cyc_exchange *exchange)
{
	return cyc_reply_written(exchange, "application/json", write_boards, exchange->server->fleet);
}

static int write_board(void *board, FILE *out, struct cyc_error *err)
{
	struct cyc_figures figures;

	(void)err;
	cyc_board_figures(board, &figures);
	cyc_figures_write_json(&figures, &(struct cyc_json){ .out = out });
	return 0;
}

static enum MHD_Result get_board(struct cyc_exchange *exchange)
{
	return cyc_reply_written(exchange, "application/json", write_board, exchange->board);
}

const struct cyc_route cyc_state_routes[] = {
	{ "GET", "/", get_page, .is_public = true },
	{ "GET", "/healthz", get_health, .is_public = true },
	{ "GET", "/metrics", get_metrics, .is_open_locally = true },
	{ "GET", "/api/v1/boards", get_boards, .parameters = "" },
	{ "GET", "", get_board, .parameters = "", .of_board = true },
	{ 0 },
};
