/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a client is, and whether a budget is being checked. */
#include "suite.h"

#include "daemon/figures.h"
#include "daemon/peer.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define NOW_NS (1000 * CYC_NS_PER_S)

static int connect_to_self(int *client)
{
	struct cyc_address address;
	struct cyc_error err;
	socklen_t size = sizeof(address.v4);
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	ck_assert_ok(cyc_address_parse("127.0.0.1:0", &address, &err), err);
	*client = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert(bind(listener, &address.any, size) == 0 && listen(listener, 1) == 0 &&
		  getsockname(listener, &address.any, &size) == 0 &&
		  connect(*client, &address.any, size) == 0);

	const int server = accept(listener, NULL, NULL);

	close(listener);
	return server;
}

START_TEST(a_peer_is_known_only_while_its_socket_is_open)
{
	uid_t user = (uid_t)-1;
	int client;
	const int server = connect_to_self(&client);

	ck_assert(cyc_peer_user(server, &user));
	ck_assert_uint_eq(user, geteuid());
	/* A client may send its request and shut that direction. */
	shutdown(client, SHUT_WR);
	ck_assert(cyc_peer_user(server, &user));
	close(client);
	ck_assert(!cyc_peer_user(server, &user));
	close(server);
}
END_TEST

START_TEST(a_user_is_in_its_own_groups_only)
{
	const struct passwd nobody = *getpwnam("nobody");

	ck_assert(cyc_user_is_in_group(nobody.pw_uid, nobody.pw_gid));
	ck_assert(!cyc_user_is_in_group(nobody.pw_uid, 0));
	ck_assert(!cyc_user_is_in_group(0x7ffffff0, 0));
}
END_TEST

static struct cyc_figures figures;

static void add(struct cyc_event event)
{
	cyc_figures_add(&figures, NULL, NULL, &event);
}

static void add_call(uint64_t seconds, uint64_t low, uint64_t high)
{
	add((struct cyc_event){ CYC_EVENT_CALL, NOW_NS + seconds * CYC_NS_PER_S,
				.call.call = { low, low, high } });
}

static void add_drop(uint64_t seconds, enum cyc_drop_cause cause)
{
	add((struct cyc_event){ CYC_EVENT_DROP, NOW_NS + seconds * CYC_NS_PER_S, .drop = { 0, cause, 1 } });
}

/* reason is NULL for a budget that is being checked. */
static void expect(uint64_t seconds, const char *reason)
{
	const char *unchecked = figures.timed[0].unchecked;

	cyc_figures_review_budgets(&figures, NOW_NS + seconds * CYC_NS_PER_S);
	ck_assert_msg(reason ? strstr(unchecked, reason) != NULL : !*unchecked, "at %d s: '%s'", (int)seconds,
		      unchecked);
}

START_TEST(a_budget_is_checked_only_while_calls_are_held_against_it)
{
	figures = (struct cyc_figures){ .state = CYC_BOARD_SAMPLING,
					.timed = { { .budget = 100 } },
					.timed_count = 1 };
	expect(0, "no call has been timed yet");
	add_drop(1, CYC_DROP_TOO_SHORT);
	expect(1, "too short");
	add_call(2, 90, 100);
	expect(2, NULL);
	expect(33, "no call was timed in the last 30");
	add_call(40, 101, 200);
	expect(40, NULL);
	add_call(41, 100, 101);
	expect(41, "between the bounds");
	add_call(80, 1, 1);
	add_drop(80, CYC_DROP_HOST_STALLED);
	expect(80, NULL);
	add_drop(81, CYC_DROP_UNPAIRED);
	add_call(82, 1, 1);
	expect(82, "dropped");
	add_call(120, 1, 1);
	expect(120, NULL);
	ck_assert_uint_eq(figures.timed[0].over_budget, 1);

	figures.timed[0].budget_in_ns = true;
	expect(120, "clock is unknown");
	*figures.timed[0].error = '!';
	expect(120, "cannot be timed");
	*figures.image_error = '!';
	expect(120, "no image");
	figures.state = CYC_BOARD_DOWN;
	expect(120, "down");
}
END_TEST

CYC_SUITE(daemon_guards)
{
	tcase_add_test(tests, a_peer_is_known_only_while_its_socket_is_open);
	tcase_add_test(tests, a_user_is_in_its_own_groups_only);
	tcase_add_test(tests, a_budget_is_checked_only_while_calls_are_held_against_it);
}
