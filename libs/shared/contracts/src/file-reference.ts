import { z } from 'zod';

/** A file given as an argument. Models are shown this schema with every tool that takes a file, so it is short. */
export const fileReferenceSchema = z
  .strictObject({
    path: z.string().optional().describe('A file in the workspace, /data.'),
    artifact: z.string().optional().describe("The id of an earlier call's artifact."),
    base64: z.string().optional().describe('The bytes.'),
    filename: z.string().optional(),
    contentType: z.string().optional(),
  })
  .describe('A file. Give one of path, artifact and base64.');
export type FileReference = z.infer<typeof fileReferenceSchema>;

export const FILE_SOURCES = ['path', 'artifact', 'base64'] as const;
