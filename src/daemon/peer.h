/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_PEER_H
#define CYC_DAEMON_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* Who is at the other end of a TCP connection. The kernel knows if that end is on this host, so a browser
 * needs no password. */

/* False if the other end is on another host, or is no longer open. */
bool cyc_peer_user(int socket_fd, uid_t *user);

/* By the system's database, as 'id USER' shows it. */
bool cyc_user_is_in_group(uid_t user, gid_t group);

#endif
