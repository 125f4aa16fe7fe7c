# What a run says before and after its jobs.

import atexit
import logging

from sedlib.util.errors import InputError
from sedlib.jobs import messages
from sedlib.jobs.recovery import pass_on_sigterm
from sedlib.jobs.retries import never_retry_bad_input
from sedlib.jobs.slurm import watch_queue
from sedlib.util.progress import say

logging.raiseExceptions = False  # or a full disk prints a traceback for each line of Snakemake's log


onstart:
    with without_traceback():
        if workflow.non_local_exec and not CONFIG.compute.cluster:
            raise InputError("on a cluster, set `compute: {cluster: true}` in config.yaml")
        RUN.check_gpus()
        DATA.share()
    pass_on_sigterm()
    never_retry_bad_input(workflow.scheduler, RUN.started)
    watch_queue(workflow.scheduler)
    say(RUN.notes())
    say(messages.explain(workflow.dag))


@atexit.register
def last_words():
    """Snakemake's own hooks are silent in a dry run and when there is nothing to do."""
    if workflow.dag_settings is None or not workflow.is_main_process:
        return
    if workflow.scheduler is None:
        rule_names = (one.name for one in workflow.rules)
        if advice := messages.unknown_targets(workflow.dag_settings.targets, rule_names):
            say(advice)
        return
    unfinished = list(workflow.dag.needrun_jobs())
    if workflow.dryrun:
        say(RUN.notes())
        say(messages.explain(workflow.dag))
    elif unfinished:
        say(messages.failures((log for job in unfinished for log in job.log), RUN.started))
    else:
        say(
            messages.summarise(
                path for job in workflow.dag.targetjobs if not job.output for path in job.input
            )
        )
