import { expect, test } from '@jest/globals';
import { trace } from '@opentelemetry/api';
import { startTracing } from './tracing.js';

test('an empty OpenTelemetry variable counts as unset', async () => {
  const startsRecording = async (env: Record<string, string>) => {
    Object.assign(process.env, { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: '', OTEL_SERVICE_NAME: '', ...env });
    const flush = await startTracing('own-name');
    const span: any = trace.getTracer('test').startSpan('never ended');
    const name = span.resource?.attributes['service.name'];
    await flush();
    return name;
  };
  expect(
    await startsRecording({ OTEL_EXPORTER_OTLP_ENDPOINT: ' ', OTEL_TRACES_EXPORTER: '' }),
  ).toBeUndefined();
  expect(await startsRecording({ OTEL_EXPORTER_OTLP_ENDPOINT: '', OTEL_TRACES_EXPORTER: 'console' })).toBe(
    'own-name',
  );
});
