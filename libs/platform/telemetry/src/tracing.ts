import {
  context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  SpanStatusCode,
  trace,
  type Span,
  type SpanOptions,
} from '@opentelemetry/api';
import { getStringFromEnv, W3CTraceContextPropagator } from '@opentelemetry/core';

const tracer = trace.getTracer('skillyard');
const propagator = new W3CTraceContextPropagator();

/** Starts the OpenTelemetry SDK if the standard settings name an exporter, and returns its flush. */
export async function startTracing(serviceName: string): Promise<() => Promise<void>> {
  // As the OpenTelemetry specification asks, this takes an empty variable as unset.
  const isOn = [
    'OTEL_EXPORTER_OTLP_ENDPOINT',
    'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT',
    'OTEL_TRACES_EXPORTER',
  ].some(getStringFromEnv);
  if (!isOn) return () => Promise.resolve();
  const { NodeSDK } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({
    serviceName: getStringFromEnv('OTEL_SERVICE_NAME') ?? serviceName,
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  return () => sdk.shutdown();
}

/** Runs `work` in a span: a child of `traceparent` if given, else of the active span. */
export function inSpan<Result>(
  name: string,
  { traceparent, ...options }: SpanOptions & { traceparent?: string | null },
  work: (span: Span) => Promise<Result>,
): Promise<Result> {
  const parent = traceparent
    ? propagator.extract(context.active(), { traceparent }, defaultTextMapGetter)
    : context.active();
  return tracer.startActiveSpan(name, options, parent, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      // The message stays out: it may quote a secret.
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
}

export function toTraceparent(span: Span): string | null {
  const carrier: { traceparent?: string } = {};
  propagator.inject(trace.setSpan(context.active(), span), carrier, defaultTextMapSetter);
  return carrier.traceparent ?? null;
}

/** For work that belongs to the current span but is set off from elsewhere, such as by a socket's event. */
export function activeTraceparent(): string | null {
  const span = trace.getActiveSpan();
  return span ? toTraceparent(span) : null;
}
