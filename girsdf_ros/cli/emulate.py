from typing import Annotated, Any

import typer

from girsdf_ros.core.errors import UserError
from girsdf_ros.sim.phone.faults import KINDS, Episode, Faults
from girsdf_ros.sim.phone.rtp import GAZE_SIZES


def _number(meaning: str, least: float, most: float) -> Any:
    def check(value: float) -> float:
        # Typer's own range lets NaN through.
        if not least <= value <= most:
            raise typer.BadParameter(f"give a number from {least:g} to {most:g}.")
        return value

    return typer.Option(help=meaning, callback=check, metavar="NUMBER")


def emulate(
    recording: Annotated[str, typer.Argument(help="A recording's path, or demo.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 for any free one.")] = 8080,
    host: Annotated[str, typer.Option(help="The address to serve on.")] = "127.0.0.1",
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    wait_for_client: Annotated[
        bool, typer.Option("--wait-for-client", help="Start once a client plays both streams.")
    ] = False,
    announce: Annotated[
        bool, typer.Option("--announce", help="Be discoverable by mDNS on the host's network.")
    ] = False,
    device_id: Annotated[
        str, typer.Option(help="Tells emulators apart; by default the port.")
    ] = "",
    gaze_bytes: Annotated[int, typer.Option(help=f"Size of a gaze sample: {GAZE_SIZES}.")] = 9,
    advertise_tcp: Annotated[
        bool, typer.Option("--advertise-tcp", help="Have Pupil's simple client use TCP.")
    ] = False,
    clock_offset: Annotated[float, _number("Seconds that its clock is ahead.", -1e8, 1e8)] = 0.0,
    clock_drift: Annotated[float, _number("Its clock's drift, in ppm.", -1e4, 1e4)] = 0.0,
    rtp_wrap: Annotated[float, _number("Seconds until the RTP clock wraps.", 0, 47e3)] = 43200.0,
    video_delay: Annotated[float, _number("Seconds that video comes late.", 0, 5)] = 0.0,
    packet_loss: Annotated[float, _number("Share of packets lost, 0 to 1.", 0, 1)] = 0.0,
    dropout: Annotated[
        list[str] | None,
        typer.Option(metavar="START:SECONDS", help="Lose Wi-Fi for a while. Repeatable."),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND:START:SECONDS", help=f"Repeatable; {', '.join(KINDS)}."),
    ] = None,
) -> None:
    """Serve a recording as the phone of Pupil glasses would."""
    import asyncio

    from girsdf_ros.core.processes.tasks import first_to_end, until_signalled
    from girsdf_ros.sim.phone.phone import EmulatedPhone, Options
    from girsdf_ros.sim.phone.tape import Tape
    from girsdf_ros.sources.recordings import open_recording

    if gaze_bytes not in GAZE_SIZES:
        raise UserError(f"No gaze sample has {gaze_bytes} bytes; give one of {GAZE_SIZES}.")
    timed = [*(f"dropout:{when}" for when in dropout or ()), *(fault or ())]
    episodes = [Episode.parse(text) for text in timed]
    faults = Faults(clock_offset, clock_drift, video_delay, packet_loss, rtp_wrap, episodes)
    options = Options(
        host, port, loop, wait_for_client, announce, device_id, gaze_bytes, advertise_tcp
    )
    opened = open_recording(recording)
    phone = EmulatedPhone(options, faults)
    typer.echo(f"Encoding {opened.name}...", err=True)
    tape = Tape(opened)
    ready = f"Serving {opened.name}. Connect with: girsdf bringup --source {phone.address}"

    async def serve() -> None:
        await phone.serve(tape, lambda: typer.echo(ready))
        typer.echo("The recording has ended; --loop would repeat it.")

    asyncio.run(first_to_end(until_signalled(), serve()))
