// Runs one launch under one schedule: PROGRAM SCHEDULE STEPS PLAN INPUT OUTPUT COVERAGE [PAIRINGS]
//
// With PAIRINGS it runs in lock step. PLAN describes the launch and its regions of memory, whose bytes are in INPUT
// and go to OUTPUT. It stops after STEPS steps, unless that is 0.
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iomanip>

#include "emulator.h"

struct Coordinates {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

namespace simt {

int schedule;
size_t block_number;
bool lock_step;
std::mt19937_64 chance;
std::vector<void*> arguments;

namespace {

struct Region {
    char* data;
    size_t size;
};

std::vector<Coordinates> thread_coordinates;
bool clears_shared;

Coordinates coordinates(size_t number, Coordinates extent) {
    return {unsigned(number % extent.x), unsigned(number / extent.x % extent.y),
            unsigned(number / extent.x / extent.y)};
}

void crash(int signal, siginfo_t* details, void*) {
    if (signal == SIGSEGV) check_bounds(static_cast<char*>(details->si_addr), 1, true, threads[current].root_frame);
    fault(Fault::MEMORY, thread_name(current) + (signal == SIGFPE ? " divides an integer by zero"
                                                                  : " uses a bad address or overflows its stack"));
}

void report_crashes() {
    static char spare[1 << 16];
    stack_t stack{};
    stack.ss_sp = spare, stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_sigaction = crash, action.sa_flags = SA_ONSTACK | SA_SIGINFO;
    for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigaction(signal, &action, nullptr);
}

// A region's pointers lead to regions before it.
std::vector<Region> load_regions(std::istream& plan, std::istream& input) {
    std::vector<Region> regions;
    std::string kind, name;
    size_t variable, size, element_size, pointers;
    while (plan >> kind >> variable >> std::quoted(name) >> size >> element_size >> pointers) {
        char* data = kind == "global" ? static_cast<char*>(resync_variables[variable])
                                      : allocate(name, regions.size(), size, element_size);
        input.read(data, size);
        for (size_t offset, target; pointers-- && plan >> offset >> target;)
            std::memcpy(data + offset, &regions[target].data, sizeof data);
        if (kind == "parameter") arguments.push_back(data);
        regions.push_back({data, size});
    }
    return regions;
}

void run_block(size_t number) {
    block_number = number, blockIdx = coordinates(number, gridDim);
    scramble_shared(clears_shared), order_block();
    for (Thread& thread : threads) thread.state = Thread::READY, thread.position.clear();
    lock_step ? run_block_in_lock_step() : run_block_strictly();
}

}  // namespace

void enter_thread(int id) { current = id, threadIdx = thread_coordinates[id]; }

}  // namespace simt

int main(int count, char** words) {
    using namespace simt;
    schedule = std::atoi(words[1]), step_limit = std::atol(words[2]), lock_step = count > 7;
    chance.seed(schedule);
    start_reports(words[6]);
    if (lock_step) load_pairings(words[7]);
    std::ifstream plan(words[3]), input(words[4], std::ios::binary);
    // A kernel may never finish, so it ends with resync, even if that is killed. It may have been already.
    pid_t parent;
    plan >> parent;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) return 1;
    size_t shared_bytes, leading_blocks, trailing_blocks, variables;
    plan >> gridDim.x >> gridDim.y >> gridDim.z >> blockDim.x >> blockDim.y >> blockDim.z >> shared_bytes >> clears_shared;
    plan >> leading_blocks >> trailing_blocks >> variables;
    std::vector<SharedVariable> shared_variables(variables);
    for (auto& [offset, size, is_guard] : shared_variables) plan >> offset >> size >> is_guard;
    create_shared(shared_bytes, shared_variables);
    const std::vector<Region> regions = load_regions(plan, input);
    for (unsigned id = 0; id < blockDim.x * blockDim.y * blockDim.z; ++id)
        thread_coordinates.push_back(coordinates(id, blockDim));
    create_fibers(thread_coordinates.size());
    report_crashes();

    const size_t blocks = size_t(gridDim.x) * gridDim.y * gridDim.z;
    for (size_t number = 0; number < leading_blocks; ++number) run_block(number);
    for (size_t number = blocks - trailing_blocks; number < blocks; ++number) run_block(number);

    finish_reports();
    std::ofstream output(words[5], std::ios::binary);
    for (const Region& region : regions) output.write(region.data, region.size);
    return !output.flush();
}
