/* It uses sendmmsg and recvmmsg, which pass the filter: the interceptor is busy asking. */
#include "inject/lender.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct parcel {
    int number;
    struct iovec span;
    struct mmsghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} parcel;

/* It asks for no descriptor, since closing one would drop this process's fcntl locks. */
bool ct_getfd_is_forbidden(pid_t process)
{
    int pidfd = (int)syscall(SYS_pidfd_open, process, 0);
    bool forbidden = (pidfd < 0 || syscall(SYS_pidfd_getfd, pidfd, -1, 0) < 0) &&
                     (errno == EPERM || errno == EACCES || errno == ENOSYS);
    if (pidfd >= 0)
        close(pidfd);
    return forbidden;
}

static struct msghdr *wrap(parcel *p, int number)
{
    *p = (parcel){number, {&p->number, sizeof p->number}};
    p->message.msg_hdr = (struct msghdr){.msg_iov = &p->span,
                                         .msg_iovlen = 1,
                                         .msg_control = p->control,
                                         .msg_controllen = sizeof p->control};
    return &p->message.msg_hdr;
}

static bool send_number(int socket, int number, bool with_descriptor)
{
    parcel p;
    struct msghdr *header = wrap(&p, number);
    *CMSG_FIRSTHDR(header) = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof number), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(p.control + CMSG_LEN(0), &number, sizeof number);
    if (!with_descriptor)
        header->msg_controllen = 0;
    return sendmmsg(socket, &p.message, 1, MSG_NOSIGNAL) == 1;
}

static bool receive(int socket, parcel *p)
{
    int count;
    wrap(p, -1);
    while ((count = recvmmsg(socket, &p->message, 1, MSG_CMSG_CLOEXEC, NULL)) < 0 && errno == EINTR)
        continue;
    return count == 1 && p->message.msg_len == sizeof p->number;
}

static void *lend(void *argument)
{
    int socket = *(const int *)argument;
    for (parcel request; receive(socket, &request);) {
        if (!send_number(socket, request.number, true))
            send_number(socket, -1, false);
    }
    return NULL;
}

void ct_start_lending(int socket)
{
    static int own_end;
    own_end = socket;
    fcntl(socket, F_SETFD, FD_CLOEXEC);

    /* The store's signals are not for this thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, lend, &own_end) == 0)
        pthread_detach(thread);
    else
        shutdown(socket, SHUT_RDWR);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int ct_ask_lender(int socket, int theirs)
{
    parcel reply;
    int ours = -1;
    if (send_number(socket, theirs, false) && receive(socket, &reply) &&
        CMSG_FIRSTHDR(&reply.message.msg_hdr))
        memcpy(&ours, reply.control + CMSG_LEN(0), sizeof ours);
    return ours;
}
