// Runs one launch under one schedule: PROGRAM SCHEDULE PLAN INPUT OUTPUT [PAIRINGS]
//
// With PAIRINGS it runs in lock step. PLAN describes the launch and its regions of memory, whose bytes are in INPUT
// and go to OUTPUT. Each line that it writes to standard error starts with its kind. `{...}` holds code addresses.
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "emulator.h"

struct Coordinates {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

namespace simt {

int schedule;
bool lock_step;
std::mt19937_64 chance;
std::vector<void*> arguments;

namespace {

struct Region {
    char* data;
    size_t size;
};

std::vector<Coordinates> thread_coordinates;
size_t block_number;

Coordinates coordinates(size_t number, Coordinates extent) {
    return {unsigned(number % extent.x), unsigned(number / extent.x % extent.y),
            unsigned(number / extent.x / extent.y)};
}

void crash(int signal) {
    fault(Fault::MEMORY, thread_name(current) + (signal == SIGFPE ? " divides an integer by zero"
                                                                  : " uses a bad address or overflows its stack"));
}

void report_crashes() {
    static char spare[1 << 16];
    stack_t stack{};
    stack.ss_sp = spare, stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_handler = crash, action.sa_flags = SA_ONSTACK;
    for (int signal : {SIGSEGV, SIGBUS, SIGFPE}) sigaction(signal, &action, nullptr);
}

// A region's pointers lead to regions before it.
std::vector<Region> load_regions(std::istream& plan, std::istream& input) {
    std::vector<Region> regions;
    std::string kind, name;
    size_t size, element_size, pointers, globals_seen = 0;
    while (plan >> kind >> std::quoted(name) >> size >> element_size >> pointers) {
        char* data =
            kind == "global" ? static_cast<char*>(globals[globals_seen++]) : allocate(name, size, element_size);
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
    scramble_shared(), order_block();
    for (Thread& thread : threads) thread.state = Thread::READY;
    lock_step ? run_block_in_lock_step() : run_block_strictly();
}

}  // namespace

void fault(Fault kind, const std::string& message) {
    const char* kinds[] = {"sync", "memory", "unsupported"};
    std::fprintf(stderr, "%s %s\n", kinds[int(kind)], message.c_str());
    _exit(1);
}

void doubt(const std::string& reason) {
    static bool said;
    if (!said) std::fprintf(stderr, "doubt %s\n", reason.c_str());
    said = true;
}

std::string located(const Position& position) {
    std::ostringstream text;
    for (auto address = position.rbegin(); address != position.rend(); ++address)
        text << ' ' << std::hex << *address - 1;
    return "{" + text.str() + "}";
}

std::string thread_name(int id) { return "thread " + std::to_string(id) + " of block " + std::to_string(block_number); }

void enter_thread(int id) { current = id, threadIdx = thread_coordinates[id]; }

}  // namespace simt

int main(int count, char** words) {
    using namespace simt;
    schedule = std::atoi(words[1]), lock_step = count > 5;
    chance.seed(schedule);
    if (lock_step) load_pairings(words[5]);
    std::ifstream plan(words[2]), input(words[3], std::ios::binary);
    size_t shared_bytes, leading_blocks, trailing_blocks;
    plan >> gridDim.x >> gridDim.y >> gridDim.z >> blockDim.x >> blockDim.y >> blockDim.z >> shared_bytes;
    plan >> leading_blocks >> trailing_blocks;
    create_shared(shared_bytes);
    const std::vector<Region> regions = load_regions(plan, input);
    for (unsigned id = 0; id < blockDim.x * blockDim.y * blockDim.z; ++id)
        thread_coordinates.push_back(coordinates(id, blockDim));
    create_fibers(thread_coordinates.size());
    report_crashes();

    const size_t blocks = size_t(gridDim.x) * gridDim.y * gridDim.z;
    for (size_t number = 0; number < leading_blocks; ++number) run_block(number);
    for (size_t number = blocks - trailing_blocks; number < blocks; ++number) run_block(number);

    if (met_divergent_barrier) std::fputs("divergent barrier\n", stderr);
    std::ofstream output(words[4], std::ios::binary);
    for (const Region& region : regions) output.write(region.data, region.size);
    return !output.flush();
}
