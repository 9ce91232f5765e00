"""The task of a run that states none."""

from dataclasses import replace

from tfgeval.engine.plan import Plan
from tfgeval.engine.run import Engine
from tfgeval.inspection.context import Context
from tfgeval.inspection.task import ONE_SHOT, find_task


def with_task(plan: Plan, engine: Engine) -> Plan:
    """The plan with the task that its clips show. A `shift` says that the frames correspond."""
    options = plan.options
    if options.task_stated or options.shift:
        return plan
    if (notice := find_task(plan.run.items, Context(engine.runtime, options), engine.store)) is None:
        return plan
    run = replace(plan.run, notices=[*plan.run.notices, notice])
    return replace(plan, run=run, options=options.model_copy(update={"task": ONE_SHOT}))
