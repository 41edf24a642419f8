import {
  ARTIFACT_TOOL,
  headersForModel,
  isFinal,
  listTruncatedFields,
  REDACTED_NOTE,
  RESTARTED_NOTE,
  withoutPrediction,
  type Artifact,
  type Binding,
  type Call,
  type JsonObject,
  type RefusedCall,
} from '#shared/contracts';
import { findDataMissingFromOutput, MAX_SHOWN_DATA_CHARS } from './result-data.js';

const DATA_PREVIEW_CHARS = 2000;
const MAX_HEADER_CHARS = 4000;
const MAX_NAMED_FILES = 50;
/** A search may cost the product of both lengths. */
const MAX_SEARCHED_CHARS = 32_000;

/** A call's result as text for any model. */
export interface RenderedResult {
  /** The output, followed by the notes. */
  text: string;
  /** What the output does not say: data, headers, files, and how to read on. */
  notes: string[];
  /** True unless the call succeeded, so that a pending call never reads as done. */
  isError: boolean;
}

export interface RenderOptions {
  /** The binding of the call's tool. If absent, the output is assumed to contain the data. */
  binding?: Binding;
  /** Artifacts that need no mention. */
  unnamed?: Artifact[];
  /** How the model must write a call, where that is not simply the tool's name and arguments. */
  describeCall?: (tool: string, args: JsonObject) => string;
}

export const describeCall = (tool: string, args: JsonObject): string =>
  `${tool} with ${JSON.stringify(args)}`;

/** The artifacts that hold the whole of a call's output and data. The worker attaches them after the tool's own. */
export function findOverflow({ artifacts, truncated, output, risk }: Call): {
  text?: Artifact;
  data?: Artifact;
} {
  const last = artifacts.at(-1);
  // These are made after the output, so a file that the output names is a download of the same name.
  if (last && output.includes(last.id)) return {};
  const data = last?.name === 'data.json' && last.size > MAX_SHOWN_DATA_CHARS ? last : undefined;
  const text = artifacts.at(data ? -2 : -1);
  const shownBytes = Buffer.byteLength(withoutPrediction(output, risk?.prediction));
  return {
    text: truncated && text?.name === 'output.txt' && text.size > shownBytes ? text : undefined,
    data,
  };
}

/** Whether part of a call's result is gone: the tool cut it, and no artifact holds the whole. */
export function hasLostContent(call: Call): boolean {
  const { text, data } = findOverflow(call);
  const isKeptWhole = text !== undefined || (data !== undefined && call.data === null);
  return call.incomplete ?? (call.truncated && (!isKeptWhole || listTruncatedFields(call.data).length > 0));
}

function describeResponse({ response, output }: Call): string[] {
  if (!response) return [];
  const headers = Object.entries(headersForModel(response)).map(
    ([name, value]) => `${name}: ${value.slice(0, MAX_HEADER_CHARS)}`,
  );
  return headers.length > 0 || !output ? [`[${[`HTTP ${response.status}`, ...headers].join('\n')}]`] : [];
}

function describeFiles(files: Artifact[], say: typeof describeCall): string[] {
  if (files.length === 0) return [];
  const lines = files
    .slice(0, MAX_NAMED_FILES)
    .map(({ id, name, contentType, size }) => `${name} (${contentType}, ${size} bytes): artifact ${id}`);
  if (files.length > MAX_NAMED_FILES) lines.push(`${files.length - MAX_NAMED_FILES} more files`);
  const advice = `To read a text file, call ${say(ARTIFACT_TOOL, { id: 'ID' })}; add "saveTo" to copy any file into the workspace. Where a tool takes a file, give it {"artifact":"ID"}.`;
  return [`[${['Files:', ...lines, advice].join('\n')}]`];
}

/** The data that a call's text does not hold, and the file that holds it if it is long. */
export function findUnshownData(
  call: Call,
  binding?: RenderOptions['binding'],
): { json?: string; file?: Artifact } {
  const output = withoutPrediction(call.output, call.risk?.prediction);
  const json = binding && findDataMissingFromOutput(binding, { ...call, output });
  // A tool may leave a file of the same name itself.
  return { json, file: json || (call.data === null && call.truncated) ? findOverflow(call).data : undefined };
}

function writeNotes(
  call: Call,
  { binding, unnamed = [], describeCall: say = describeCall }: RenderOptions,
): string[] {
  const output = withoutPrediction(call.output, call.risk?.prediction);
  const overflow = findOverflow(call);
  const { json: unshown, file: dataFile } = findUnshownData(call, binding);
  const howToPick = ({ id }: Artifact): string =>
    `To pick from it, call ${say(ARTIFACT_TOOL, { id, select: 'A JMESPATH EXPRESSION' })}.`;
  const notes = call.restarted && !output.includes(RESTARTED_NOTE) ? [`[${RESTARTED_NOTE}]`] : [];

  if (overflow.text) {
    const { id, size } = overflow.text;
    const picking = !dataFile && /^\s*[[{]/.test(output) ? ` It is JSON. ${howToPick(overflow.text)}` : '';
    const reading = say(ARTIFACT_TOOL, { id, offset: output.length });
    notes.push(`[The result was cut short: it has ${size} bytes. To read on, call ${reading}.${picking}]`);
  } else if (call.truncated && !dataFile) notes.push('[The result was cut short.]');

  if (unshown && unshown.length <= MAX_SHOWN_DATA_CHARS) notes.push(`[Data: ${unshown}]`);
  else if (dataFile) {
    if (unshown) notes.push(`[Data begins: ${unshown.slice(0, DATA_PREVIEW_CHARS).toWellFormed()}]`);
    const reading = say(ARTIFACT_TOOL, { id: dataFile.id });
    notes.push(
      `[Its data is ${dataFile.size} bytes of JSON. To read it, call ${reading}. ${howToPick(dataFile)}]`,
    );
  }

  if (call.note) notes.push(`[${call.note}]`);
  if (call.redacted) notes.push(`[${REDACTED_NOTE}]`);

  const files = call.artifacts.filter((file) => ![overflow.text, dataFile, ...unnamed].includes(file));
  return [...notes, ...describeResponse(call), ...describeFiles(files, say)];
}

/** The one place where a call becomes words for a model, whatever the dialect. */
export function renderResult(call: Call | RefusedCall, options: RenderOptions = {}): RenderedResult {
  if (call.status === 'refused') return { text: call.error.message, notes: [], isError: true };
  if (!isFinal(call.status)) {
    const state =
      call.status === 'awaiting_approval'
        ? `waiting for a person to approve it at ${call.approval?.url ?? ''}`
        : `still ${call.status}`;
    const text = `Call ${call.id} has no result yet: it is ${state} (do not make it again).`;
    return { text, notes: [], isError: true };
  }
  const cause =
    call.error &&
    !call.output.slice(0, MAX_SEARCHED_CHARS).includes(call.error.message) &&
    call.error.message;
  const notes = writeNotes(call, options);
  const text = [cause, call.output, ...notes].filter(Boolean).join('\n');
  return { text, notes, isError: call.status !== 'succeeded' };
}
