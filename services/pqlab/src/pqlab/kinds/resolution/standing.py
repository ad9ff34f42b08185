"""A testbed that stands while a user's command runs on its client. Nothing is measured."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pqlab.experiment.model import Trial
from pqlab.experiment.settings import Settings
from pqlab.kinds.resolution.trials import unsupported
from pqlab.programs.configure import ROOT_HINTS, TRUST_ANCHOR, root_hints
from pqlab.system.errors import InputError
from pqlab.system.tasks import despite_cancellation
from pqlab.testbed.backend import Backend, Session
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan, for_visitors, with_direct_links
from pqlab.testbed.driver import Driver
from pqlab.testbed.limits import STANDING_LIMIT_S
from pqlab.testbed.outside import CLIENT, RESOLVER
from pqlab.zones.cache import ZoneCache, default_folder
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs


async def stand(
    trial: Trial[Settings],
    inputs: Inputs,
    backend: Backend,
    folder: Path,
    command: Sequence[str],
    begin: Callable[[str], object],
) -> int:
    """The command's exit status. Without a command, it runs a shell. `folder` gets the logs.

    `begin` gets a notice for the user, just before the command starts.
    """
    settings, cache = trial.cell.settings, ZoneCache(default_folder())
    if reason := unsupported(settings, backend):
        raise InputError(f"the first cell is unsupported: {reason}")
    with cache.using(inputs.zone_digests):
        blueprint = Blueprint(trial, zones := await build_hierarchy(settings, inputs, cache), folder)
        plan = compile_plan(blueprint)
        plan = replace(plan, network=for_visitors(plan.network))
        if (direct := with_direct_links(plan.network, blueprint)) and not backend.unsupported(direct):
            plan, reach = replace(plan, network=direct), ""
        else:
            reach = "In this testbed the client can reach only the resolver.\n"
        testbed = Driver(plan, backend, folder)
        try:
            await testbed.start()
            await testbed.phase(loss=True)
            deployment, root = testbed.deployment, zones[0]
            hints, anchor = root_hints(root.addresses), root.signed.ds + "\n"
            await deployment.agents[CLIENT].put({ROOT_HINTS: hints, TRUST_ANCHOR: anchor})
            address = deployment.addresses[RESOLVER]
            begin(
                f"{reach}The testbed is up. Its resolver is {address}, and its leaf {zones[-1].plan.origin}"
            )
            session = Session(
                command,
                name_server=address,
                variables={"PQLAB_RESOLVER": address},
                files={"PQLAB_ROOT_HINTS": ROOT_HINTS, "PQLAB_TRUST_ANCHOR": TRUST_ANCHOR},
            )
            return await testbed.step(deployment.visit(CLIENT, session), "the command", STANDING_LIMIT_S)
        finally:
            await despite_cancellation(testbed.close())
