// All these files are one script: page.html joins them.

const data = JSON.parse(document.getElementById('data').textContent);
const page = data.groups ? comparisonPage(data.groups) : runPage(data);
document.title = `${page.title} · Pinnion`;
document.querySelector('main').append(...page.parts.filter(Boolean));
await drawAll();
document.body.classList.add('drawn');
