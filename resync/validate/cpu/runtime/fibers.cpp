// A fiber for each thread. They switch with _longjmp, since swapcontext makes a system call each time.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>

#include "emulator.h"

namespace simt {

std::vector<Thread> threads;
int current;
extern std::vector<void*> arguments;

namespace {

constexpr size_t STACK_BYTES = 1 << 19, GUARD_BYTES = 1 << 16;
char *stacks, *stacks_end;
jmp_buf scheduler;

void leave() {
    if (!_setjmp(threads[current].context)) _longjmp(scheduler, 1);
}

void serve_blocks() {
    threads[current].root_frame = __builtin_frame_address(0);
    for (;;) {
        leave();
        resync_launch(arguments.data());
        settle_store();
        threads[current].state = Thread::EXITED;
    }
}

void trace(void* frame, Position& position) {
    position.clear();
    for (auto link = static_cast<void**>(frame); link != threads[current].root_frame; link = static_cast<void**>(*link))
        position.push_back(reinterpret_cast<uintptr_t>(link[1]));
    std::reverse(position.begin(), position.end());
}

void start(int id) {
    char* bottom = stacks + id * STACK_BYTES;
    mprotect(bottom, GUARD_BYTES, PROT_NONE);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = bottom;
    context.uc_stack.ss_size = STACK_BYTES - id % 256 * 320;  // staggered, or all would share a few cache sets
    makecontext(&context, serve_blocks, 0);
    current = id;
    if (!_setjmp(scheduler)) setcontext(&context);
}

}  // namespace

void create_fibers(int count) {
    threads.resize(count);
    void* memory = mmap(nullptr, count * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fault(Fault::UNSUPPORTED, "there is no memory for the threads' stacks");
    stacks = static_cast<char*>(memory), stacks_end = stacks + count * STACK_BYTES;
    for (int id = 0; id < count; ++id) start(id);
}

void resume(int id) {
    enter_thread(id);
    if (!_setjmp(scheduler)) _longjmp(threads[current].context, 1);
}

void suspend(void* frame) {
    trace(frame, threads[current].position);
    leave();
}

Position position_of(void* frame) {
    Position position;
    trace(frame, position);
    return position;
}

bool on_a_stack(const void* address) { return address >= stacks && address < stacks_end; }

}  // namespace simt
