// One contender on one workload, in a process of its own.
import { workloads } from "./workloads.mjs";

const [index, name, model] = JSON.parse(process.argv[2]);
const [file, variant] = name.split(":");
const { connect } = await import(`./contenders/${file}.mjs`);
const client = await connect(model, "made-up-key", variant);
process.send({ value: client && (await workloads[index].measure(client)) }, () => process.exit());
