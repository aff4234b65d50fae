"""Random reductions and scans through shared memory, with random uses of what they leave behind."""

from random import Random

from kernel_cases import Case

STEPS = (
    "{own} += {other};",
    "{own} = {other} * 3 + {own};",
    "{own} = max({own}, {other});",
    "{own} = kept = kept ^ {other};",
    "{own} = kept = mix(kept, {other});",
    "if ({other} % 3) {own} -= {other};",
    "{{ const int seen = {other}; {own} = seen - {own}; }}",
    "{{ kept += {other}; {own} = kept; }}",
    "absorb({own}, {other});",
)
BETWEEN = ("", "", "", "", "", "kept += 5;", "spare[t] += t;", "v[t] += 1;", "spare[t] = kept;", "spare[t] = v[t];")
USES = (
    "if (lane == 0) total += v[t];",
    "if (t == 0) total += v[t];",
    "total += v[t - lane];",
    "if (lane == 0) total += kept;",
    "if (lane < 3) total += kept;",
    "total += v[t];",
    "total += v[t - lane + 1];",
    "if (in[t] % 2) total += v[t - lane + in[t] % 4];",
    "v[t] = t; total += v[t ^ 1];",
    "if (in[round] % 2) v[t] = t; total += v[t ^ 1];",
)
TEMPLATE = """__device__ int mix(int a, int b) {{ return a * 5 + b; }}
__device__ void absorb(volatile int& mine, const volatile int& other) {{ const int seen = other; mine = mine + seen; }}

__global__ void kernel(const int* in, int* out, int n) {{
    __shared__ volatile int cells[256], spare[96];
    const int lane = threadIdx.x % 32, t = threadIdx.x;
    volatile int* v = cells + 32 + t / 32 * 32;  // each warp has room on both sides
    int total = 0;
    spare[t] = 0;
    {fill}
    __syncthreads();
    for (int round = 0; round < {rounds}; ++round) {{
        {refill}
        int kept = {start};
        {fold}
        {use}
        __syncthreads();
    }}
    out[blockIdx.x * 96 + t] = total + spare[t];
}}
{launch}"""


def fold_case(seed):
    random = Random(seed)
    pick, block = random.choice, random.choice([32, 64, 96, 48])
    sign, step = pick("++++--^"), pick(STEPS)
    distances = pick([[16, 8, 4, 2, 1], [16, 8, 4, 2, 1], [32, 16, 8, 4, 2, 1], [4, 2, 1]])
    distances = [each for each in distances if each < 32 or sign == "+"][:: -1 if sign == "-" else 1]
    guard = pick(["", "if (lane >= {d}) " if sign == "-" else "if (lane < {d}) ", "", "if (lane + {d} < n / 9) "])

    def written(distance):
        other = f"v[t {sign} {distance}]"
        return guard.format(d=distance) + step.format(own="v[t]", other=other)

    if random.random() < 0.4:
        head = "d < 32; d *= 2" if sign == "-" else "d > 0; d >>= 1"
        lines = [f"for (int d = {distances[0]}; {head}) {{", f"    {written('d')}", f"    {pick(BETWEEN)}", "}"]
    else:
        lines = [written(each) for each in distances]
        lines.insert(random.randrange(len(lines)), pick(BETWEEN))
    outer = pick(["", "", "t < 32", "lane < 16", "lane < 24", "in[t / 32] % 4", "in[t] % 4"])
    lines = [f"if ({outer}) {{", *(f"    {line}" for line in lines), "}"] if outer else lines
    is_launched = random.random() < 0.7
    fill = "for (int i = t; i < 256; i += blockDim.x) cells[i] = in[i];"
    is_sparse = not is_launched and block != 48 and sign != "-" and random.random() < 0.7
    source = TEMPLATE.format(
        fill="v[t] = in[t]; v[t + 32] = t;" if is_sparse else fill,
        rounds=pick(["1", "2", "n / 64"]),
        refill=pick(["", "v[t] = in[round * 96 + t];", "v[t] = in[round * 96 + t];", "if (in[round] % 2) v[t] = t;"]),
        start=pick(["v[t]", "v[t]", "v[t] + 1"]),
        fold="\n        ".join(line for line in lines if line.strip()),
        use=pick(USES[:4] if random.random() < 0.5 else USES),
        launch=f"\nvoid run(const int* in, int* out) {{ kernel<<<2, {block}>>>(in, out, 200); }}\n" * is_launched,
    )
    return Case(f"fold_{seed}", source, {"grid": "2", "block": str(block), "n": "200"})
