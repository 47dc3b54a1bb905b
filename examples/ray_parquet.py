"""Answers the "question" and "context" columns of Parquet files, on one machine or on a cluster.

    python ray_parquet.py questions.parquet answers/ [MODEL]

On a cluster, use `ray job submit` and paths that every node can reach.
"""

import sys

import ray

from qafast.integrations.ray import ReaderStage

if len(sys.argv) < 3:
    sys.exit(__doc__)
source, output, *models = sys.argv[1:]

ray.data.read_parquet(source).map_batches(
    ReaderStage,
    fn_constructor_kwargs={"model": models or "qanet"},
    compute=ray.data.ActorPoolStrategy(min_size=1),  # it grows to fill the cluster
    num_cpus=1,
    batch_size=1024,
    batch_format="pyarrow",
).write_parquet(output, mode=ray.data.SaveMode.ERROR)  # a second run would add the rows again
