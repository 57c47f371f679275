/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/peer.h"

#include "daemon/config.h"

#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ENTRY_BYTES 16384
#define GROUPS_MAX 4096

static void set_end(const struct cyc_address *address, uint16_t *port, uint32_t host[4])
{
	if (address->any.sa_family == AF_INET6) {
		*port = address->v6.sin6_port;
		memcpy(host, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
	} else {
		*port = address->v4.sin_port;
		host[0] = address->v4.sin_addr.s_addr;
	}
}

/* See sock_diag(7). */
static bool find_socket(const struct inet_diag_req_v2 *wanted, struct inet_diag_msg *found)
{
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 }, *wanted };
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} answer = { 0 };
	const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return false;

	const bool answered = send(fd, &request, sizeof(request), 0) == (ssize_t)sizeof(request) &&
			      recv(fd, &answer, sizeof(answer), MSG_DONTWAIT) == (ssize_t)sizeof(answer);

	close(fd);
	*found = answer.body;
	return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool cyc_peer_user(int socket_fd, uid_t *user)
{
	struct cyc_address ours = { 0 };
	struct cyc_address theirs = { 0 };
	struct inet_diag_msg found;

	if (getsockname(socket_fd, &ours.any, &(socklen_t){ sizeof(ours) }) != 0 ||
	    getpeername(socket_fd, &theirs.any, &(socklen_t){ sizeof(theirs) }) != 0)
		return false;

	struct inet_diag_req_v2 wanted = {
		.sdiag_family = (uint8_t)ours.any.sa_family,
		.sdiag_protocol = IPPROTO_TCP,
		.id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};

	set_end(&theirs, &wanted.id.idiag_sport, wanted.id.idiag_src);
	set_end(&ours, &wanted.id.idiag_dport, wanted.id.idiag_dst);
	/* A socket that was closed has no inode, and shows as root's. Where there is no such connection, the
	 * kernel answers with any socket that listens on the peer's port. */
	if (!find_socket(&wanted, &found) || !found.idiag_inode ||
	    found.id.idiag_dport != wanted.id.idiag_dport)
		return false;
	*user = found.idiag_uid;
	return true;
}

bool cyc_user_is_in_group(uid_t user, gid_t group)
{
	char text[ENTRY_BYTES];
	struct passwd entry;
	struct passwd *found = NULL;
	gid_t groups[GROUPS_MAX];
	int count = GROUPS_MAX;

	if (getpwuid_r(user, &entry, text, sizeof(text), &found) != 0 || !found)
		return false;
	getgrouplist(entry.pw_name, entry.pw_gid, groups, &count);
	for (int i = 0; i < CYC_MIN(count, GROUPS_MAX); i++)
		if (groups[i] == group)
			return true;
	return false;
}
