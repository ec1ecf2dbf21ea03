// Runs the text recogniser. Its output is a softmax for each of 40 places, so the whole sums to 40.
module.exports = async function recognize({ loadOnnx, openEngine }) {
  const [path, engineName] = process.argv.slice(2);
  const engine = await openEngine(engineName);
  const model = await loadOnnx(path, { engine });
  const data = Float32Array.from({ length: 3 * 48 * 320 }, (_, index) => Math.sin(index));
  const [scores] = Object.values(await model.run({ x: { shape: [1, 3, 48, 320], data } }));
  const sum = scores.data.reduce((total, score) => total + score);
  console.log(`${engine.name}: ${scores.shape.join('x')}, sum ${sum.toFixed(2)}`);
  engine.dispose();
};
