// Fetches the models and the dictionary, once, and tells how far that has come.

export interface Files {
  readonly detection: Uint8Array;
  readonly recognition: Uint8Array;
  readonly dictionary: string;
}

const NAMES = ['ch_PP-OCRv4_det_infer.onnx', 'ch_PP-OCRv4_rec_infer.onnx', 'ppocr_keys_v1.txt'];

let files: Files | undefined;

/** `onProgress` gets a fraction, or nothing if the server does not tell the sizes. */
export async function downloadFiles(onProgress: (fraction?: number) => void): Promise<Files> {
  if (files) return files;
  const responses = await Promise.all(NAMES.map(request));
  const total = responses.reduce((sum, { headers }) => sum + Number(headers.get('content-length') ?? Number.NaN), 0);
  let received = 0;
  const [detection, recognition, dictionary] = await Promise.all(
    responses.map(async ({ body }) => {
      const counter = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller): void {
          received += chunk.length;
          onProgress(total > 0 ? received / total : undefined);
          controller.enqueue(chunk);
        },
      });
      return new Uint8Array(await new Response(body?.pipeThrough(counter)).arrayBuffer());
    }),
  );
  files = { detection, recognition, dictionary: new TextDecoder().decode(dictionary) };
  return files;
}

async function request(name: string): Promise<Response> {
  const response = await fetch(name);
  if (response.ok) return response;
  throw new Error(`${name} did not download: the server answered ${response.status}`);
}
