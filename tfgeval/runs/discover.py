"""From a path to a run: a run folder, a manifest, a generator's own folder, a folder of clips or one clip."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from tfgeval import limits
from tfgeval.documents import read_model
from tfgeval.errors import InputError
from tfgeval.files import check_length, expanded
from tfgeval.media import stills
from tfgeval.media.clip import Clip
from tfgeval.media.likeness import Voiceprints
from tfgeval.notices import Notice
from tfgeval.runs import layouts, listing, manifest
from tfgeval.runs.groups import group_in_name, one_spelling
from tfgeval.runs.listing import Listing, child, files_by_name, name_key, name_of, ordinary, side_folder
from tfgeval.runs.matching import match_names, match_parts, match_sounds
from tfgeval.runs.model import Item, Run, RunFile, SoundFile


def discover(path: Path, ref: Path | None, prints: Voiceprints) -> Run:
    try:
        return _discover(expanded(path), ref and expanded(ref), prints)
    except OSError as error:
        where = error.filename or path
        raise InputError(f"{where} cannot be read: {error.strerror}. Check the path.") from error


def _discover(path: Path, ref: Path | None, prints: Voiceprints) -> Run:
    for given in (path, ref):
        ordinary(given)
    run = Run(name_of(path.resolve() if path.is_dir() else path), path if path.is_dir() else path.parent, [])
    if path.is_dir():
        run.timing = ordinary(child(path, "timing.json"))
        if settings := ordinary(child(path, "run.toml")):
            run.settings = read_model(RunFile, settings)
            run.name = run.settings.name or run.name
    _find_items(run, path, ref, prints)
    if len(run.items) > limits.CLIPS:
        raise listing.too_many(path)
    if not run.items and not run.notices:
        message = f"{path} holds no clips. Put videos or frame folders in it, or in its folder generated/."
        run.notices.append(Notice(code="no_clips", message=message))
    run.items = _with_companions(run.items, [folder for folder in (path, ref) if folder and folder.is_dir()])
    groups = one_spelling(item.group for item in run.items)
    run.items = [replace(item, group=group) for item, group in zip(run.items, groups, strict=True)]
    for text in {item.text for item in run.items if item.text and item.text.is_file()}:
        check_length(text, limits.TEXT_BYTES)
    return run


def _find_items(run: Run, path: Path, ref: Path | None, prints: Voiceprints) -> None:
    if table := _manifest(path):
        run.items, run.notices = manifest.read_manifest(table)
        if ref:
            _pair(run, [replace(item, reference=None) for item in run.items], _clips_in(run, ref), prints)
        return
    folder = ordinary(side_folder(path, listing.GENERATED_FOLDERS))
    if not (folder and folder.name.casefold() == "generated") and (own := layouts.find(path, ref)):
        run.name = run.settings.name or own.name or run.name
        run.items, run.notices = own.items, own.notices
        if own.cross_driven and not run.settings.task:
            run.settings = run.settings.model_copy(update={"task": "cross-driven"})
        if own.paired:
            return
    else:
        found = _clips_in(run, folder or path, strict=folder is not None)
        run.items = [Item(name, Clip(clip)) for name, clip in found.clips.items()]
    if (
        ref := ref or ordinary(side_folder(path, listing.REFERENCE_FOLDERS if folder else ("reference",)))
    ) and run.items:
        loose = all(item.generated.path.suffix.lower() in stills.SUFFIXES for item in run.items)
        ref = side_folder(ref, listing.REFERENCE_FOLDERS) or ref
        references = _clips_in(run, ref, strict=loose or len(run.items) > 1)
        references.clips |= _photos_for(run.items, ref, references)
        _pair(run, run.items, references, prints, whole=path.is_dir() and run.items[0].generated.path != path)


def _photos_for(items: list[Item], folder: Path, found: Listing) -> dict[str, Path]:
    """Among real videos, a photo is the reference of the clip that has its name and no real video."""
    if folder in found.clips.values():
        return {}
    taken = set(map(name_key, [*found.clips, *found.ambiguous]))
    left = {name_key(item.name) for item in items} - taken
    photos = files_by_name(folder, stills.SUFFIXES) if left else {}
    return {name_of(photo): photo for name, photo in photos.items() if name in left}


def _manifest(path: Path) -> Path | None:
    if path.is_dir():
        return ordinary(child(path, *manifest.NAMES))
    return (
        path if path.suffix.lower() in manifest.SUFFIXES and not listing.is_action_unit_table(path) else None
    )


def _clips_in(run: Run, path: Path, strict: bool = False) -> Listing:
    if not path.is_dir() or listing.is_series(path, strict):
        return listing.named([path])
    found = listing.list_clips(path)
    for name, same in found.ambiguous.items():
        message = f"{' and '.join(map(str, same))} have one name, so neither is used. Remove or rename one."
        run.notices.append(Notice(code="ambiguous_clip", clip=name, message=message))
    if not found.clips and not found.ambiguous and path != run.folder and run.items:
        raise InputError(f"The reference folder {path} holds no clips. Check the path, or remove the folder.")
    return found


def _pair(run: Run, items: list[Item], found: Listing, prints: Voiceprints, whole: bool = True) -> None:
    """Give each item its reference. In a `whole` run, a reference without an item is a missing clip."""
    references, generated = found.clips, {item.name: item.generated.path for item in items}
    if len(references) == 1:
        ((name, only),) = references.items()
        if len(items) == 1 or (only.suffix.lower() in stills.SUFFIXES and name not in generated):
            run.items = [replace(item, reference=Clip(only)) for item in items]
            return
    partners = match_names(generated, references)
    for how in ("name", "sound"):
        taken = set(partners.values())
        left = {name: path for name, path in generated.items() if name not in partners}
        free = {name: path for name, path in references.items() if name not in taken}
        guesses = (
            match_parts(left, free) if how == "name" else match_sounds(left, free, prints) if left else {}
        )
        partners |= guesses
    run.items = _paired(run, items, references, partners)
    noticed = {notice.clip for notice in run.notices} | set(partners.values())
    for name in references if whole else ():
        if name not in noticed:
            message = f"{references[name]} has no generated clip. Generate it, or give the two one name."
            run.notices.append(Notice(code="clip_missing", clip=name, message=message))


def _paired(run: Run, items: list[Item], references: dict[str, Path], partners: dict[str, str]) -> list[Item]:
    """A clip takes the name of a reference that it has to itself, so that systems can be compared by clip."""
    uses, paired = Counter(partners.values()), []
    for item in items:
        if (partner := partners.get(item.name)) is None:
            message = f"{item.generated.path} has no reference. Give the two one name, or use a manifest."
            run.notices.append(Notice(code="reference_missing", clip=item.name, message=message))
            paired.append(item)
            continue
        name = partner if uses[partner] == 1 else item.name
        if name_key(partner) != name_key(item.name):
            message = (
                f"{item.generated.path} was paired with {references[partner]}. A manifest overrules this."
            )
            run.notices.append(Notice(code="paired", clip=name, message=message))
        group = item.group or group_in_name(item.name)
        paired.append(replace(item, name=name, reference=Clip(references[partner]), group=group))
    return sorted(paired, key=lambda item: item.name)


def _with_companions(items: list[Item], folders: list[Path]) -> list[Item]:
    """Add the sound and words in `audio/` and `text/`, and those that lie beside a clip under its name."""
    beside = {item.generated.path.parent for item in items}
    audio = _merged([ordinary(child(folder, "audio")) for folder in folders], listing.SOUNDS | listing.VIDEOS)
    texts = _merged([ordinary(child(folder, "text")) for folder in folders], listing.TEXTS)
    sounds_beside = {folder: files_by_name(folder, listing.SOUNDS) for folder in beside}
    texts_beside = {folder: files_by_name(folder, listing.TEXTS) for folder in beside}
    completed = []
    for item in items:
        own, folder = name_key(name_of(item.generated.path)), item.generated.path.parent
        driving, spare = audio.get(own) or audio.get(name_key(item.name)), sounds_beside[folder].get(own)
        text = texts.get(own) or texts.get(name_key(item.name)) or texts_beside[folder].get(own)
        completed.append(
            replace(
                item,
                audio=item.audio or (SoundFile(driving) if driving else None),
                spare_audio=item.spare_audio or (SoundFile(spare) if spare else None),
                text=item.text or text,
                group=item.group or group_in_name(item.name),
            )
        )
    return completed


def _merged(folders: list[Path | None], suffixes: set[str] | tuple[str, ...]) -> dict[str, Path]:
    """By name; an earlier folder wins."""
    return {name: p for folder in reversed(folders) for name, p in files_by_name(folder, suffixes).items()}
