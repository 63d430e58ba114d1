/*
 * An MPI program for the tests. Each rank prints a line such as "rank 1 of 4, sum 10, app 0": the sum is that
 * of 1 to 4, which no rank can know alone, and `app` is which of the job's programs it is.
 *
 *   world abort RANK   that rank calls MPI_Abort with 7, while the others wait for it
 *   world crash RANK   it is killed instead
 *   world leave RANK   it exits with 0, without MPI_Finalize
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void go_wrong(const char *how)
{
    if (!strcmp(how, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(how, "crash"))
        raise(SIGKILL);
    _exit(0);
}

int main(int argc, char **argv)
{
    int rank, size, sum, has_app, *app;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &has_app);
    if (argc > 2 && strtol(argv[2], NULL, 10) == rank)
        go_wrong(argv[1]);
    int share = rank + 1;
    MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d, sum %d, app %d\n", rank, size, sum, has_app ? *app : -1);
    fflush(stdout);
    return MPI_Finalize();
}
