/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The routes that act on a board: jobs, leases and a new image. */
#include "daemon/http/http.h"

#include "base/replace.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/firmware.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LISTEN_NS (100 * CYC_NS_PER_MS)
/* An empty line this often keeps proxies from closing, and shows when a client's host has vanished. */
#define HEARTBEAT_NS CYC_NS_PER_S
#define BLOCK_BYTES 65536
#define MAX_LEASE_BODY 1024

/* The answer to a job or a lease: lines of JSON, for as long as the ticket lasts. */
struct stream {
	struct cyc_exchange *exchange; /* valid while it is being read */
	struct cyc_board *board;
	struct cyc_ticket *ticket;
	char *text;
	size_t size;
	size_t sent;
	bool ended;
};

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t room)
{
	struct stream *stream = context;
	const uint64_t heartbeat_ns = cyc_clock_now() + HEARTBEAT_NS;

	(void)position;
	while (stream->sent == stream->size) {
		if (stream->ended)
			return MHD_CONTENT_READER_END_OF_STREAM;
		if (cyc_exchange_gone(stream->exchange))
			return MHD_CONTENT_READER_END_WITH_ERROR;
		if (cyc_clock_now() >= heartbeat_ns) {
			*buffer = '\n';
			return 1;
		}
		free(stream->text);
		stream->text = cyc_ticket_listen(stream->board, stream->ticket, cyc_clock_now() + LISTEN_NS,
						 &stream->ended);
		stream->size = stream->text ? strlen(stream->text) : 0;
		stream->sent = 0;
	}

	const size_t size = CYC_MIN(room, stream->size - stream->sent);

	memcpy(buffer, stream->text + stream->sent, size);
	stream->sent += size;
	return (ssize_t)size;
}

static void close_stream(void *context)
{
	struct stream *stream = context;

	cyc_ticket_leave(stream->board, stream->ticket);
	cyc_board_unref(stream->board);
	free(stream->text);
	free(stream);
}

/* Takes ticket. status and err tell whether it could be made. */
static enum MHD_Result follow(struct cyc_exchange *exchange, struct cyc_ticket *ticket, int status,
			      struct cyc_error *err)
{
	struct stream *stream = status ? NULL : calloc(1, sizeof(*stream));

	if (!status)
		status = stream ? cyc_ticket_queue(exchange->board, ticket, err) : cyc_fail_memory(err);
	if (status) {
		cyc_ticket_free(ticket);
		free(stream);
		return cyc_reply_failure(exchange, err);
	}
	*stream = (struct stream){ .exchange = exchange,
				   .board = cyc_board_ref(exchange->board),
				   .ticket = ticket };

	struct MHD_Response *response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES,
									  read_stream, stream, close_stream);

	if (response)
		MHD_add_response_header(response, "X-Accel-Buffering", "no");
	else
		close_stream(stream);
	return cyc_reply(exchange, MHD_HTTP_OK, "application/x-ndjson", response);
}

static int parse_wait(const struct cyc_exchange *exchange, struct cyc_ticket *ticket, struct cyc_error *err)
{
	const char *wait = cyc_exchange_parameter(exchange, "wait");
	uint64_t ns = CYC_MAX_WAIT_NS;
	const int status = *wait ? cyc_parse_duration(wait, &ns, err) : 0;

	ticket->give_up_ns = cyc_clock_now() + ns;
	return status || ns <= CYC_MAX_WAIT_NS ? status
					       : cyc_fail(err, CYC_INVALID, "the longest wait is 24h");
}

static enum MHD_Result post_job(struct cyc_exchange *exchange)
{
	const char *format = cyc_exchange_parameter(exchange, "format");
	struct cyc_ticket *ticket = NULL;
	struct cyc_error err;
	int status = cyc_ticket_new(CYC_TICKET_JOB, &ticket, &err);

	if (!status && *format && strcmp(format, "json") != 0 && strcmp(format, "cyc") != 0)
		status = cyc_fail(&err, CYC_INVALID, "a job's format is json or cyc");
	if (!status) {
		ticket->as_recording = strcmp(format, "cyc") == 0;
		cyc_text_copy(ticket->lease, sizeof(ticket->lease),
			      cyc_exchange_parameter(exchange, "lease"));
		status = parse_wait(exchange, ticket, &err);
	}
	if (!status)
		status = cyc_ticket_read_job(ticket, &exchange->body, &err);
	return follow(exchange, ticket, status, &err);
}

static enum MHD_Result post_lease(struct cyc_exchange *exchange)
{
	struct cyc_ticket *ticket = NULL;
	struct cyc_error err;
	int status = cyc_ticket_new(CYC_TICKET_LEASE, &ticket, &err);

	if (!status)
		status = parse_wait(exchange, ticket, &err);
	return follow(exchange, ticket, status, &err);
}

static enum MHD_Result reply_done(struct cyc_exchange *exchange)
{
	return cyc_reply(exchange, MHD_HTTP_NO_CONTENT, "text/plain",
			 MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

static enum MHD_Result cancel(struct cyc_exchange *exchange, bool is_lease)
{
	if (cyc_ticket_cancel(exchange->board, is_lease, cyc_exchange_parameter(exchange, "id")))
		return reply_done(exchange);
	return cyc_reply_error(exchange, MHD_HTTP_NOT_FOUND, "board %s has no such %s", exchange->board->name,
			       is_lease ? "lease" : "job");
}

static enum MHD_Result delete_job(struct cyc_exchange *exchange)
{
	return cancel(exchange, false);
}

static enum MHD_Result delete_lease(struct cyc_exchange *exchange)
{
	return cancel(exchange, true);
}

static int save(const char *path, const struct cyc_file *image, struct cyc_error *err)
{
	struct cyc_replacement file;
	int status = cyc_replacement_begin(path, 0600, &file, err);

	if (status)
		return status;
	/* A short write leaves errno alone. */
	errno = ENOSPC;
	if (write(file.fd, image->bytes, image->size) != (ssize_t)image->size || fsync(file.fd) != 0)
		status = cyc_fail(err, CYC_SYSTEM, "the daemon cannot write %s: %s", path, strerror(errno));
	if (!status)
		status = cyc_replacement_commit(&file, false, err);
	cyc_replacement_release(&file);
	return status;
}

/* The worker uses the image as soon as it matches the target. All that is slow is done here, so that the
 * board's history has no gap. */
static enum MHD_Result put_image(struct cyc_exchange *exchange)
{
	struct cyc_board *board = exchange->board;
	struct cyc_image *image = NULL;
	struct cyc_error err;

	pthread_mutex_lock(&board->lock);

	const uint32_t offset = board->config->offset;

	pthread_mutex_unlock(&board->lock);

	int status = cyc_firmware_load_foreign(basename(board->upload_path), exchange->body.bytes,
					       exchange->body.size, offset, &image, &err);

	if (!status && !cyc_image_compressed(image, &(size_t){ 0 }))
		status = cyc_fail_memory(&err);
	if (!status)
		status = save(board->upload_path, &exchange->body, &err);
	cyc_image_unref(status ? image : cyc_board_swap_upload(board, image));
	if (status)
		return cyc_reply_failure(exchange, &err);
	return reply_done(exchange);
}

const struct cyc_route cyc_ticket_routes[] = {
	{ "POST", "/jobs", post_job, " format lease wait ", CYC_MAX_BODY_BYTES, .of_board = true,
	  .is_long = true },
	{ "DELETE", "/jobs", delete_job, " id ", .of_board = true },
	{ "POST", "/lease", post_lease, " wait ", MAX_LEASE_BODY, .of_board = true, .is_long = true },
	{ "DELETE", "/lease", delete_lease, " id ", .of_board = true },
	{ "PUT", "/elf", put_image, "", CYC_MAX_IMAGE_BYTES, .of_board = true },
	{ 0 },
};
